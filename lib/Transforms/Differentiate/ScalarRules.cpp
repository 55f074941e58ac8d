//===- ScalarRules.cpp - Gradients of arith, math and complex -------------===//

#include "Rules.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numbers>

using namespace mlir;
using namespace mlir::segops;

/// The gradient of `x`, where the result is the extreme of it and `other`.
static Scalar emitOfExtreme(Scalar gradient, Bool wins, Scalar x,
                            Scalar other) {
  Scalar shared = (gradient * 0.5).where(x == other, 0);
  return gradient.where(wins, shared);
}

FailureOr<Scalar>
segops::differentiateScalar(OpOperand &operand, Scalar g,
                            function_ref<Scalar(Value)> getPrimal) {
  Emitter &e = *g.e;
  Operation *op = operand.getOwner();
  unsigned number = operand.getOperandNumber();
  auto get = [&](unsigned i) { return getPrimal(op->getOperand(i)); };
  auto x = [&] { return get(number); };
  auto other = [&] { return get(1 - number); };
  auto y = [&] { return getPrimal(op->getResult(0)); };
  auto times = [&](Scalar derivative) { return emitChain(g, derivative); };
  auto over = [&](Scalar divisor) {
    return emitZeroWins(g, g / divisor.conjugate());
  };
  auto ofPower = [&](auto) {
    if (number == 1)
      return times(
          g.constant(0).where(get(0) == 0, y() * get(0).apply<math::LogOp>()));
    Scalar lower = x().apply<math::PowFOp>(get(1) - 1);
    return times(emitZeroWins(get(1), get(1) * lower));
  };
  using std::numbers::ln10, std::numbers::ln2, std::numbers::inv_sqrtpi;

  return TypeSwitch<Operation *, FailureOr<Scalar>>(op)
      .Case<arith::AddFOp, complex::AddOp, arith::ExtFOp, arith::TruncFOp>(
          [&](auto) { return g; })
      .Case<arith::SubFOp, complex::SubOp>(
          [&](auto) { return number == 0 ? g : -g; })
      .Case<arith::NegFOp, complex::NegOp>([&](auto) { return -g; })
      .Case<arith::MulFOp, complex::MulOp>([&](auto) { return times(other()); })
      .Case<arith::DivFOp, complex::DivOp>(
          [&](auto) { return number == 0 ? over(other()) : times(-y() / x()); })
      .Case([&](math::FmaOp) { return number == 2 ? g : times(other()); })
      .Case([&](arith::SelectOp) {
        Bool condition = {&e, get(0)};
        return number == 1 ? g.where(condition, 0)
                           : g.constant(0).where(condition, g);
      })
      .Case<arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp,
            arith::MinNumFOp>([&](auto) {
        Bool wins = isa<arith::MaximumFOp, arith::MaxNumFOp>(op)
                        ? x() > other()
                        : x() < other();
        bool keepsNaN = isa<arith::MaximumFOp, arith::MinimumFOp>(op);
        return emitOfExtreme(g, wins | (keepsNaN ? x() : other()).isNaN(), x(),
                             other());
      })
      .Case([&](math::AbsFOp) {
        Scalar falling = (-g).where(x() < 0, 0);
        return g.where(x() > 0, falling);
      })
      .Case([&](complex::AbsOp) {
        return emitChain(g.as(x().getType()),
                         (x() / y()).conjugate().where(!(y() == 0), 0));
      })
      .Case<math::SqrtOp, complex::SqrtOp>([&](auto) { return over(y() * 2); })
      .Case([&](math::RsqrtOp) { return times(y() * y() * y() * -0.5); })
      .Case<math::ExpOp, complex::ExpOp>([&](auto) { return times(y()); })
      .Case([&](math::Exp2Op) { return times(y() * ln2); })
      .Case([&](math::ExpM1Op) { return times(y() + 1); })
      .Case<math::LogOp, complex::LogOp>([&](auto) { return over(x()); })
      .Case([&](math::Log2Op) { return over(x() * ln2); })
      .Case([&](math::Log10Op) { return over(x() * ln10); })
      .Case([&](math::Log1pOp) { return over(x() + 1); })
      .Case([&](math::TanhOp) { return times(-(y() * y()) + 1); })
      .Case([&](math::SinOp) { return times(x().apply<math::CosOp>()); })
      .Case([&](math::CosOp) { return times(-x().apply<math::SinOp>()); })
      .Case([&](math::TanOp) { return times(y() * y() + 1); })
      .Case([&](math::AtanOp) { return over(x() * x() + 1); })
      .Case([&](math::SinhOp) { return times(x().apply<math::CoshOp>()); })
      .Case([&](math::CoshOp) { return times(x().apply<math::SinhOp>()); })
      .Case<math::AsinOp, math::AcosOp>([&](auto) {
        Scalar root = (-(x() * x()) + 1).apply<math::SqrtOp>();
        return over(isa<math::AsinOp>(op) ? root : -root);
      })
      .Case<math::AsinhOp, math::AcoshOp>([&](auto) {
        double shift = isa<math::AsinhOp>(op) ? 1 : -1;
        return over((x() * x() + shift).apply<math::SqrtOp>());
      })
      .Case([&](math::AtanhOp) { return over(-(x() * x()) + 1); })
      .Case([&](math::Atan2Op) {
        Scalar squares = x() * x() + other() * other();
        Scalar slope = (number == 0 ? other() : -other()) / squares;
        return times(g.constant(0).where(squares == 0, slope));
      })
      .Case([&](math::CbrtOp) { return over(y() * y() * 3); })
      .Case<math::ErfOp, math::ErfcOp>([&](auto) {
        double peak = (isa<math::ErfOp>(op) ? 2 : -2) * inv_sqrtpi;
        return times((-(x() * x())).apply<math::ExpOp>() * peak);
      })
      .Case([&](arith::RemFOp) {
        return number == 0 ? g : times(-(other() / x()).apply<math::TruncOp>());
      })
      .Case([&](math::CopySignOp) {
        if (number == 1)
          return Scalar{&e, nullptr};
        return g.constant(0).where(x() == 0, g.where(x() == y(), -g));
      })
      .Case<math::PowFOp>(ofPower)
      .Case<math::CeilOp, math::FloorOp, math::RoundOp, math::RoundEvenOp,
            math::TruncOp>([&](auto) { return Scalar{&e, nullptr}; })
      .Case([&](complex::ConjOp) { return g.conjugate(); })
      .Case([&](complex::CreateOp) {
        return number == 0 ? g.apply<complex::ReOp>()
                           : g.apply<complex::ImOp>();
      })
      .Case([&](complex::ReOp) { return g; })
      .Case([&](complex::ImOp) {
        return Scalar{
            &e, complex::CreateOp::create(e, ComplexType::get(g.getType()),
                                          g.constant(0), g)};
      })
      .Default([](Operation *) { return failure(); });
}
