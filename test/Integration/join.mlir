// RUN: %run --input='["","a","","é\u0000","z"]' --input='[2,2,2,0,0]' --input=4 | FileCheck %s
// CHECK: tensor<4x!segops.string> ["é\x00:z", "", ":a:", ""]
// RUN: %run --input='[]' --input='[]' --input=0 | FileCheck %s --check-prefix=NONE
// NONE: tensor<0x!segops.string> []
func.func @main(%words: tensor<?x!segops.string>, %ids: tensor<?xi64>, %n: index) -> tensor<?x!segops.string> {
  %0 = segops.unsorted_segment_join %words, %ids, %n {separator = ":"} : tensor<?x!segops.string>, tensor<?xi64> -> tensor<?x!segops.string>
  return %0 : tensor<?x!segops.string>
}

// RUN: %run --function=columns --input='[["a","b"],["c","d"],["e","f"]]' --input='[1,0,1]' | FileCheck %s --check-prefix=COLUMNS
// COLUMNS: tensor<2x2x!segops.string> {{\[}}["c", "d"], ["a\x00\xFFe", "b\x00\xFFf"]]
func.func @columns(%words: tensor<?x?x!segops.string>, %ids: tensor<?xi32>) -> tensor<?x?x!segops.string> {
  %n = arith.constant 2 : index
  %0 = segops.unsorted_segment_join %words, %ids, %n {separator = "\00\FF"} : tensor<?x?x!segops.string>, tensor<?xi32> -> tensor<?x?x!segops.string>
  return %0 : tensor<?x?x!segops.string>
}

// Words into lines, and lines into one page.
// RUN: %run --function=twice --input='["to","or","be","not"]' --input='[0,1,0,1]' | FileCheck %s --check-prefix=TWICE
// TWICE: tensor<1x!segops.string> ["to be\nor not"]
func.func @twice(%words: tensor<?x!segops.string>, %ids: tensor<?xi32>) -> tensor<1x!segops.string> {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zeros = arith.constant dense<0> : tensor<2xi32>
  %lines = segops.unsorted_segment_join %words, %ids, %c2 {separator = " "} : tensor<?x!segops.string>, tensor<?xi32> -> tensor<2x!segops.string>
  %page = segops.unsorted_segment_join %lines, %zeros, %c1 {separator = "\n"} : tensor<2x!segops.string>, tensor<2xi32> -> tensor<1x!segops.string>
  return %page : tensor<1x!segops.string>
}

// RUN: %run --function=nothing --input='[]' --input='[]' | FileCheck %s --check-prefix=NOTHING
// NOTHING: tensor<2x!segops.string> ["", ""]
func.func @nothing(%words: tensor<0x!segops.string>, %ids: tensor<0xi32>) -> tensor<2x!segops.string> {
  %n = arith.constant 2 : index
  %0 = segops.unsorted_segment_join %words, %ids, %n : tensor<0x!segops.string>, tensor<0xi32> -> tensor<2x!segops.string>
  return %0 : tensor<2x!segops.string>
}
