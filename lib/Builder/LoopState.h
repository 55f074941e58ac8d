//===- LoopState.h - Loops whose carried values have names ------*- C++ -*-===//
//
// A *state* here is a `Value`, an `Index`, a `Bool`, `Values`, or a struct of
// states that lists its members:
//
//   struct Range {
//     Index low, high;
//     auto fields() { return std::tie(low, high); }
//   };
//
//===----------------------------------------------------------------------===//

#ifndef SEGOPS_LIB_BUILDER_LOOPSTATE_H
#define SEGOPS_LIB_BUILDER_LOOPSTATE_H

#include "Emitter.h"

#include <tuple>

namespace mlir::segops {
namespace detail {

inline void pack(Values &values, Value field) { values.push_back(field); }
inline void pack(Values &values, const Values &field) { values.append(field); }
template <typename State>
  requires requires(State state) { state.fields(); }
void pack(Values &values, State state) {
  std::apply([&](auto &...field) { (pack(values, field), ...); },
             state.fields());
}

inline void unpack(Emitter &, ValueRange &values, Value &field) {
  field = values.front();
  values = values.drop_front();
}
inline void unpack(Emitter &e, ValueRange &values, Index &field) {
  field.e = &e;
  unpack(e, values, field.value);
}
inline void unpack(Emitter &e, ValueRange &values, Bool &field) {
  field.e = &e;
  unpack(e, values, field.value);
}
inline void unpack(Emitter &e, ValueRange &values, Values &field) {
  for (Value &each : field)
    unpack(e, values, each);
}
template <typename State>
  requires requires(State state) { state.fields(); }
void unpack(Emitter &e, ValueRange &values, State &state) {
  std::apply([&](auto &...field) { (unpack(e, values, field), ...); },
             state.fields());
}

template <typename State>
Values toValues(const State &state) {
  Values values;
  pack(values, state);
  return values;
}

/// `model` gives the lengths of the lists in a state.
template <typename State>
State fromValues(Emitter &e, ValueRange values, State model) {
  unpack(e, values, model);
  assert(values.empty() && "the state has changed its shape");
  return model;
}

} // namespace detail

/// `Emitter::fold`, for a state.
template <typename State, typename Body>
State fold(Emitter &e, IndexOperand begin, IndexOperand end, Pace pace,
           const State &initial, Body body) {
  Values last = e.fold(begin, end, pace, detail::toValues(initial),
                       [&](Index i, ValueRange values) {
                         return detail::toValues<State>(
                             body(i, detail::fromValues(e, values, initial)));
                       });
  return detail::fromValues(e, last, initial);
}

template <typename State, typename Body>
State fold(Emitter &e, IndexOperand begin, IndexOperand end,
           const State &initial, Body body) {
  return fold(e, begin, end, 1, initial, body);
}

/// `Emitter::repeat`, for a state.
template <typename State, typename Condition, typename Body>
State repeat(Emitter &e, const State &initial, Condition condition, Body body) {
  Values last = e.repeat(
      detail::toValues(initial),
      [&](ValueRange values) {
        return condition(detail::fromValues(e, values, initial));
      },
      [&](ValueRange values) {
        return detail::toValues<State>(
            body(detail::fromValues(e, values, initial)));
      });
  return detail::fromValues(e, last, initial);
}

/// `Emitter::choose`, for a state.
template <typename Then, typename Otherwise>
auto choose(Bool condition, Then then, Otherwise otherwise) {
  Emitter &e = *condition.e;
  std::invoke_result_t<Then> model{};
  Values chosen = e.choose(
      condition, [&] { return detail::toValues(model = then()); },
      [&] { return detail::toValues(model = otherwise()); });
  return detail::fromValues(e, chosen, model);
}

} // namespace mlir::segops

#endif // SEGOPS_LIB_BUILDER_LOOPSTATE_H
