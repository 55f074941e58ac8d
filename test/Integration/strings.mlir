// Upstream ops on tensors of strings.

!s = !segops.string
#id = affine_map<(i) -> (i)>

// RUN: %run --function=reshape | FileCheck %s --check-prefix=RESHAPE
// RESHAPE:      tensor<3x2x!segops.string> {{\[}}["a", "dd"], ["b", ""], ["c", "f"]]
// RESHAPE-NEXT: tensor<3x!segops.string> ["a", "c", ""]
func.func @reshape() -> (tensor<3x2x!s>, tensor<3x!s>) {
  %flat = arith.constant dense<["a", "b", "c", "dd", "", "f"]> : tensor<6x!s>
  %matrix = tensor.expand_shape %flat [[0, 1]] output_shape [2, 3] : tensor<6x!s> into tensor<2x3x!s>
  %empty = tensor.empty() : tensor<3x2x!s>
  %transposed = linalg.transpose ins(%matrix : tensor<2x3x!s>) outs(%empty : tensor<3x2x!s>) permutation = [1, 0]
  %even = tensor.extract_slice %flat[0] [3] [2] : tensor<6x!s> to tensor<3x!s>
  return %transposed, %even : tensor<3x2x!s>, tensor<3x!s>
}

// RUN: %run --function=mix --input='["a","bb"]' --input='["ccc"]' --input='"d"' | FileCheck %s --check-prefix=MIX
// MIX:      tensor<3x!segops.string> ["d", "bb", "ccc"]
// MIX-NEXT: tensor<!segops.string> "bb"
// MIX-NEXT: tensor<index> 3
func.func @mix(%a: tensor<?x!s>, %b: tensor<?x!s>, %one: !s) -> (tensor<?x!s>, !s, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %both = tensor.concat dim(0) %a, %b : (tensor<?x!s>, tensor<?x!s>) -> tensor<?x!s>
  %changed = tensor.insert %one into %both[%c0] : tensor<?x!s>
  %second = tensor.extract %changed[%c1] : tensor<?x!s>
  %count = tensor.dim %changed, %c0 : tensor<?x!s>
  return %changed, %second, %count : tensor<?x!s>, !s, index
}

// Tokens looked up in a vocabulary, then joined.
// RUN: %run --function=detokenise --input='["be","to","or"]' --input='[1,0,2]' | FileCheck %s --check-prefix=TEXT
// TEXT: tensor<1x!segops.string> ["to be or"]
// RUN: %run --function=detokenise --input='["be"]' --input='[0,3,0]' | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: tensor.extract: index 3 is not in [0, 1)
func.func @detokenise(%vocabulary: tensor<?x!s>, %tokens: tensor<3xindex>) -> tensor<1x!s> {
  %c1 = arith.constant 1 : index
  %ids = arith.constant dense<0> : tensor<3xi32>
  %empty = tensor.empty() : tensor<3x!s>
  %words = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel"]}
      ins(%tokens : tensor<3xindex>) outs(%empty : tensor<3x!s>) {
  ^bb0(%token: index, %unused: !s):
    %word = tensor.extract %vocabulary[%token] : tensor<?x!s>
    linalg.yield %word : !s
  } -> tensor<3x!s>
  %0 = segops.unsorted_segment_join %words, %ids, %c1 {separator = " "} : tensor<3x!s>, tensor<3xi32> -> tensor<1x!s>
  return %0 : tensor<1x!s>
}

// RUN: %run --function=rotate --input='["a","b","c"]' --input=100 | FileCheck %s --check-prefix=LOOP
// LOOP: tensor<3x!segops.string> ["c", "a", "b"]
func.func @rotate(%words: tensor<3x!s>, %times: index) -> tensor<3x!s> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %ids = arith.constant dense<[1, 2, 0]> : tensor<3xi32>
  %0 = scf.for %i = %c0 to %times step %c1 iter_args(%x = %words) -> tensor<3x!s> {
    %y = segops.unsorted_segment_join %x, %ids, %c3 : tensor<3x!s>, tensor<3xi32> -> tensor<3x!s>
    %first = tensor.extract %y[%c0] : tensor<3x!s>
    %same = tensor.insert %first into %y[%c0] : tensor<3x!s>
    scf.yield %same : tensor<3x!s>
  }
  return %0 : tensor<3x!s>
}
