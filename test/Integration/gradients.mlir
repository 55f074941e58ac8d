// A backward function takes the arguments, the results and the results' gradients.
// Each expected value is the derivative from calculus.

// DEFINE: %{f} =
// DEFINE: %{inputs} =
// DEFINE: %{check} = \
// DEFINE:   segops-opt %s --segops-differentiate="function=%{f} save=false" -o %t \
// DEFINE:   && %S/../run-both.sh %t --function=%{f}_backward %{inputs} > %t.cpu \
// DEFINE:   && segops-run %t --target=cuda-emulated --function=%{f}_backward %{inputs} > %t.gpu \
// DEFINE:   && grep -v "exit 0" %t.cpu | diff - %t.gpu \
// DEFINE:   && FileCheck %s --input-file=%t.gpu --check-prefix

!ids = tensor<?xi32>
!vector = tensor<?xf32>
!matrix = tensor<?x?xf32>

// The last row is dropped, so its NaN is of no account.
// REDEFINE: %{f} = linear
// REDEFINE: %{inputs} = --input='[1,2,3,4,5,"nan"]' --input='[0,0,0,0,2,-1]' --input=3 \
// REDEFINE:   --input='[10,0,5]' --input='[2.5,0,5]' --input='[5,0,5]' \
// REDEFINE:   --input='[1,9,2]' --input='[40,9,30]' --input='[200,9,400]'
// RUN: %{check}=LINEAR
// LINEAR: [111.0, 111.0, 111.0, 111.0, 432.0, 0.0]
func.func @linear(%x: !vector, %ids: !ids, %n: index) -> (!vector, !vector, !vector) {
  %0 = segops.unsorted_segment_sum %x, %ids, %n : !vector, !ids -> !vector
  %1 = segops.unsorted_segment_mean %x, %ids, %n : !vector, !ids -> !vector
  %2 = segops.unsorted_segment_sqrt_n %x, %ids, %n : !vector, !ids -> !vector
  return %0, %1, %2 : !vector, !vector, !vector
}

// Ties share equally, and so do NaNs.
// REDEFINE: %{f} = extremes
// REDEFINE: %{inputs} = --input='[3,1,3,"nan",7,"nan"]' --input='[0,0,0,1,1,-1]' --input=2 \
// REDEFINE:   --input='[3,"nan"]' --input='[1,"nan"]' --input='[1,2]' --input='[10,20]'
// RUN: %{check}=EXTREMES
// EXTREMES: [0.5, 10.0, 0.5, 22.0, 0.0, 0.0]
func.func @extremes(%x: !vector, %ids: !ids, %n: index) -> (!vector, !vector) {
  %0 = segops.unsorted_segment_max %x, %ids, %n : !vector, !ids -> !vector
  %1 = segops.unsorted_segment_min %x, %ids, %n : !vector, !ids -> !vector
  return %0, %1 : !vector, !vector
}

// Segments with two zeros and an overflow, with one zero, and with none.
// REDEFINE: %{f} = product
// REDEFINE: %{inputs} = --input='[0,0,1e30,1e30,2,0,3,2,4,8,"nan"]' --input='[0,0,0,0,1,1,1,2,2,2,-1]' \
// REDEFINE:   --input=3 --input='[0,0,64]' --input='[1,1,1]'
// RUN: %{check}=PRODUCT
// PRODUCT: [0.0, 0.0, 0.0, 0.0, 0.0, 6.0, 0.0, 32.0, 16.0, 8.0, 0.0]
func.func @product(%x: !vector, %ids: !ids, %n: index) -> !vector {
  %0 = segops.unsorted_segment_prod %x, %ids, %n : !vector, !ids -> !vector
  return %0 : !vector
}

// REDEFINE: %{f} = variance
// REDEFINE: %{inputs} = --input='[10000000,10000001,5,"nan"]' --input='[0,0,1,-1]' --input=2 \
// REDEFINE:   --input='[0.5,0]' --input='[3,1]'
// RUN: %{check}=VARIANCE
// VARIANCE: [-3.0, 3.0, 0.0, 0.0]
func.func @variance(%x: !vector, %ids: !ids, %n: index) -> !vector {
  %0 = segops.unsorted_segment_var %x, %ids, %n {correction = 1} : !vector, !ids -> !vector
  return %0 : !vector
}

// REDEFINE: %{f} = exponentials
// REDEFINE: %{inputs} = --input='[500,500,"-inf","-inf","nan"]' --input='[0,0,0,1,-1]' --input=2 \
// REDEFINE:   --input='[0.5,0.5,0,0,0]' --input='[500.69315,"-inf"]' --input='[4,0,1,1,"nan"]' --input='[20,1]'
// RUN: %{check}=EXPONENTIALS
// EXPONENTIALS: [11.0, 9.0, 0.0, 0.0, 0.0]
func.func @exponentials(%x: !vector, %ids: !ids, %n: index) -> (!vector, !vector) {
  %0 = segops.unsorted_segment_softmax %x, %ids, %n : !vector, !ids -> !vector
  %1 = segops.unsorted_segment_logsumexp %x, %ids, %n : !vector, !ids -> !vector
  return %0, %1 : !vector, !vector
}

// An order may repeat a row, and a grouping may have fewer ids than there are rows.
// REDEFINE: %{f} = groupings
// REDEFINE: %{inputs} = --input='[1,2,3,"nan"]' --input='[0,0,2,3]' --input='[2,2,0]' \
// REDEFINE:   --input='[0,3,1]' --input='[3,0,2]' --input='[9,1,2]' --input='[10,9,20]'
// RUN: %{check}=GROUPINGS
// GROUPINGS: [2.0, 20.0, 11.0, 0.0]
func.func @groupings(%x: !vector, %offsets: !ids, %order: !ids) -> (!vector, !vector) {
  %n = arith.constant 3 : index
  %0 = segops.grouped_reduce mean %x, %offsets, %order : !vector, !ids, !ids -> !vector
  %g:2 = segops.group %order, %n : !ids -> tensor<?xi64>, tensor<?xi64>
  %1 = segops.grouped_reduce max %x, %g#0, %g#1 : !vector, tensor<?xi64>, tensor<?xi64> -> !vector
  return %0, %1 : !vector, !vector
}

// REDEFINE: %{f} = gathers
// REDEFINE: %{inputs} = --input='[1,2,3]' --input='[-1,1]' --input='[3,2]' --input='[1,2]' --input='[0,2]' \
// REDEFINE:   --input='[1,2]' --input='[10,20]' --input='["nan",200]'
// RUN: %{check}=GATHERS
// GATHERS: [10.0, 222.0, 1.0]
func.func @gathers(%x: !vector, %at: !ids) -> (!vector, !vector, !vector) {
  %0 = segops.gather %x[%at] {mode = "wrap"} : !vector, !ids -> !vector
  %1 = segops.gather %x[%at] {mode = "clamp"} : !vector, !ids -> !vector
  %2 = segops.gather %x[%at] {mode = "drop"} : !vector, !ids -> !vector
  return %0, %1, %2 : !vector, !vector, !vector
}

// The old element is one of the ties. Of overwrites, the last gets everything.
// REDEFINE: %{f} = scatters
// REDEFINE: %{inputs} = --input='[5,1]' --input='[0,0,0,7]' --input='[5,5,2,"nan"]' \
// REDEFINE:   --input='[17,1]' --input='[5,1]' --input='[2,1]' --input='[1,2]' --input='[30,40]' --input='[100,200]'
// RUN: %{check}=SCATTERS
// SCATTERS: [11.0, 242.0]
// SCATTERS-NEXT: [11.0, 11.0, 101.0, 0.0]
func.func @scatters(%ref: !vector, %at: !ids, %x: !vector) -> (!vector, !vector, !vector) {
  %0 = segops.scatter_add %ref[%at], %x {mode = "drop"} : !vector, !ids, !vector -> !vector
  %1 = segops.scatter_max %ref[%at], %x {mode = "drop"} : !vector, !ids, !vector -> !vector
  %2 = segops.scatter_update %ref[%at], %x {mode = "drop"} : !vector, !ids, !vector -> !vector
  return %0, %1, %2 : !vector, !vector, !vector
}

// REDEFINE: %{f} = sparse
// REDEFINE: %{inputs} = --input='[[1,0],[0,1],[1,1]]' --input='[1,0,5]' --input='[2,2]' --input='[1,2,3]' \
// REDEFINE:   --input='[[2,0],[0,1]]' --input='[2,3]' --input='[[1,2],[3,4]]' --input='[10,20]'
// RUN: %{check}=SPARSE
// SPARSE: [4.0, 11.0, 20.0]
!indices = tensor<?x2xi64>
!shape = tensor<2xi64>
func.func @sparse(%at: !indices, %bins: !ids, %shape: !shape, %x: !vector) -> (!matrix, !vector) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %0 = segops.sparse_bincount %at, %bins, %shape, %c2, %x : !indices, !ids, !shape, !vector -> !matrix
  %i:2, %v:2, %s:2 = segops.sparse_split %c1, %at, %x, %shape into 2
      : !indices, !vector, !shape -> !indices, !vector, !shape
  return %0, %v#1 : !matrix, !vector
}

// REDEFINE: %{f} = dense
// REDEFINE: %{inputs} = --input='[[1,2],[3,4]]' --input='[[1,1],[1,1]]' --input='[0,0]' \
// REDEFINE:   --input='[3,7]' --input='[2,4]'
// RUN: %{check}=DENSE
// DENSE{LITERAL}: [[2.0, 2.0], [4.0, 4.0]]
// DENSE-NEXT{LITERAL}: [[7.0, 7.0], [10.0, 10.0]]
// DENSE-NEXT: [3.0, 3.0]
func.func @dense(%x: !matrix, %w: !matrix, %bias: !vector) -> tensor<2xf32> {
  %lowest = arith.constant dense<0xFF800000> : tensor<2xf32>
  %0 = linalg.broadcast ins(%bias : !vector) outs(%x : !matrix) dimensions = [0]
  %1 = linalg.matmul ins(%x, %w : !matrix, !matrix) outs(%0 : !matrix) -> !matrix
  %2 = tensor.cast %1 : !matrix to tensor<2x2xf32>
  %3 = linalg.reduce { arith.maximumf } ins(%2 : tensor<2x2xf32>) outs(%lowest : tensor<2xf32>) dimensions = [1]
  return %3 : tensor<2xf32>
}

// REDEFINE: %{f} = views
// REDEFINE: %{inputs} = --input='[[1,2],[3,4]]' --input='[1,3,1,2,3,4]' --input='[10,20,1,2,3,4]'
// RUN: %{check}=VIEWS
// VIEWS{LITERAL}: [[11.0, 2.0], [23.0, 4.0]]
func.func @views(%x: !matrix) -> !vector {
  %0 = tensor.collapse_shape %x [[0, 1]] : !matrix into !vector
  %1 = tensor.extract_slice %0[0] [2] [2] : !vector to tensor<2xf32>
  %2 = tensor.concat dim(0) %1, %0 : (tensor<2xf32>, !vector) -> !vector
  return %2 : !vector
}

// What is not selected has no gradient, though its derivative is infinite or NaN.
// REDEFINE: %{f} = unselected
// REDEFINE: %{inputs} = --input='[4,0,-1]' --input='[2,0,-1]' --input='[1,1,1]'
// RUN: %{check}=UNSELECTED
// UNSELECTED: [0.25, 1.0, 1.0]
func.func @unselected(%x: tensor<3xf32>) -> tensor<3xf32> {
  %zeros = arith.constant dense<0.0> : tensor<3xf32>
  %0 = math.sqrt %x : tensor<3xf32>
  %1 = arith.cmpf ogt, %x, %zeros : tensor<3xf32>
  %2 = arith.select %1, %0, %x : tensor<3xi1>, tensor<3xf32>
  return %2 : tensor<3xf32>
}

// In bf16, a sum of ones would stall at 256. The shortest digits of 6144 are 614.
// REDEFINE: %{f} = halves
// REDEFINE: %{inputs} = --input='[3]' --input='[9216]' --input='[1]'
// RUN: %{check}=HALVES
// HALVES: tensor<1xbf16> [6140.0]
func.func @halves(%x: tensor<1xbf16>) -> tensor<1xbf16> {
  %n = arith.constant 1 : index
  %ids = arith.constant dense<0> : tensor<1024xi32>
  %0 = segops.gather %x[%ids] : tensor<1xbf16>, tensor<1024xi32> -> tensor<1024xbf16>
  %1 = arith.mulf %0, %0 : tensor<1024xbf16>
  %2 = segops.unsorted_segment_sum %1, %ids, %n : tensor<1024xbf16>, tensor<1024xi32> -> tensor<1xbf16>
  return %2 : tensor<1xbf16>
}

// Each factor gets the conjugate of the other.
// REDEFINE: %{f} = complex
// REDEFINE: %{inputs} = --input='[[1,2],[3,4]]' --input='[0,0]' --input=1 --input='[[-5,10]]' --input='[[1,0]]'
// RUN: %{check}=COMPLEX
// COMPLEX{LITERAL}: [[3.0, -4.0], [1.0, -2.0]]
!complex = tensor<?xcomplex<f32>>
func.func @complex(%x: !complex, %ids: !ids, %n: index) -> !complex {
  %0 = segops.unsorted_segment_prod %x, %ids, %n : !complex, !ids -> !complex
  return %0 : !complex
}

// The Hessian of a product times a vector, at a point with two zeros.
// RUN: segops-opt %s --segops-differentiate="function=triple save=false" --inline \
// RUN:   --segops-differentiate="function=slopes save=false" -o %t
// REDEFINE: %{inputs} = --function=slopes_backward --input='[0,0,3]' --input='[0,0,0]' --input='[1,10,100]'
// RUN: %S/../run-both.sh %t %{inputs} | FileCheck %s --check-prefix=SECOND
// RUN: segops-run %t --target=cuda-emulated %{inputs} | FileCheck %s --check-prefix=SECOND
// SECOND: [30.0, 3.0, 0.0]
!one = tensor<1xf32>
!three = tensor<3xf32>
func.func @triple(%x: !three) -> !one {
  %n = arith.constant 1 : index
  %ids = arith.constant dense<0> : tensor<3xi32>
  %0 = segops.unsorted_segment_prod %x, %ids, %n : !three, tensor<3xi32> -> !one
  return %0 : !one
}
func.func private @triple_backward(!three, !one, !one) -> !three
func.func @slopes(%x: !three) -> !three {
  %one = arith.constant dense<1.0> : !one
  %0 = call @triple(%x) : (!three) -> !one
  %1 = call @triple_backward(%x, %0, %one) : (!three, !one, !one) -> !three
  return %1 : !three
}
