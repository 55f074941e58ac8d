// Files that a release stored must open in every later one, and mean the same.
// Those in the folders beside this file never change; a new version adds its own.

// RUN: segops-opt %S/v1/custom.txt -o %t.expected
// RUN: segops-opt %S/v1/generic.txt | diff %t.expected -
// RUN: segops-opt %S/v1/ops.mlirbc | diff %t.expected -
// RUN: segops-opt %S/v1/unversioned.mlirbc | diff %t.expected -

// DEFINE: %{inputs} = --input='[3,1,1,1,1]' --input='["a","b","","c","d"]' --input='[0,1,1,1,1]' \
// DEFINE:   --input='[[0,0],[0,1],[1,0],[1,2],[1,3]]' --input='[2,4]'
// RUN: segops-run %S/v1/ops.mlirbc %{inputs} | FileCheck %s
// CHECK: tensor<2xf32> [3.0, 2.0]
// CHECK-NEXT: ["a", "b::c:d"]
// CHECK-NEXT: tensor<2xui8> [7, 7]
// CHECK-NEXT: tensor<2x2xf32> {{\[}}[1.0, 1.0], [0.0, 1.0]]
// CHECK-NEXT: {{\[}}[1, 0], [1, 1]]
// CHECK-NEXT: ["c", "d"]

// RUN: not segops-opt %S/v1/from-the-future.mlirbc 2>&1 | FileCheck %s --check-prefix=NEWER
// NEWER: error: the file has version 99 of the segops dialect, but this release reads only up to

// RUN: segops-opt %S/v1/kin.txt -o %t.kin
// RUN: segops-opt %S/v1/kin-generic.txt | diff %t.kin -
// RUN: segops-opt %S/v1/kin.mlirbc | diff %t.kin -
// RUN: segops-run %S/v1/kin.mlirbc --input='[2,3,4]' --input='[1,0,0]' --input=2 | FileCheck %s --check-prefix=KIN
// KIN: [14.0, 4.0]
// KIN-NEXT: [3.5, 2.0]
// KIN-NEXT: [12.0, 2.0]
// KIN-NEXT: [3.0, 3.0]
// KIN-NEXT: [4.0, 2.0]

// RUN: segops-opt %S/v1/groupings.txt -o %t.groupings
// RUN: segops-opt %S/v1/groupings-generic.txt | diff %t.groupings -
// RUN: segops-opt %S/v1/groupings.mlirbc | diff %t.groupings -
// RUN: segops-run %S/v1/groupings.mlirbc --input='[2,200,0]' --input='["a","b","c"]' --input='[1,0,0]' --input=3 | FileCheck %s --check-prefix=GROUPINGS
// GROUPINGS: [2, 0, -1]
// GROUPINGS-NEXT: [1, 0, 9]
// GROUPINGS-NEXT: [20000.0, 0.0, 0.0]
// GROUPINGS-NEXT: [200.0, 2.0, -inf]
// GROUPINGS-NEXT: [1.0, 1.0, 0.0]
// GROUPINGS-NEXT: [100.0, 2.0, 0.0]
// GROUPINGS-NEXT: ["a-b", "c", ""]
// GROUPINGS-NEXT: [0.0, 2.0, 100.0]

// RUN: segops-opt %S/v1/offsets.txt -o %t.offsets
// RUN: segops-opt %S/v1/offsets-generic.txt | diff %t.offsets -
// RUN: segops-opt %S/v1/offsets.mlirbc | diff %t.offsets -
// RUN: segops-run %S/v1/offsets.mlirbc --input='[0,1,3]' --input='[97,98,99]' | FileCheck %s --check-prefix=OFFSETS
// OFFSETS: ["a", "bc"]
// OFFSETS-NEXT: [0, 1, 3]
// OFFSETS-NEXT: [97, 98, 99]

// Version 2 stores `mode` and `fill_value` as properties.
// RUN: segops-opt %S/v1/options.txt -o %t.options
// RUN: segops-opt %S/v1/options-generic.txt | diff %t.options -
// RUN: segops-opt %S/v1/options.mlirbc | diff %t.options -
// RUN: segops-opt %S/v2/options-generic.txt | diff %t.options -
// RUN: segops-opt %S/v2/options.mlirbc | diff %t.options -
// RUN: segops-opt %S/v2/ops.mlirbc | diff %t.expected -
// RUN: segops-opt %S/v2/kin.mlirbc | diff %t.kin -
// RUN: segops-opt %S/v2/groupings.mlirbc | diff %t.groupings -
// RUN: segops-opt %S/v2/offsets.mlirbc | diff %t.offsets -
// RUN: segops-run %S/v1/options.mlirbc --input='[1,3]' --input='[0,0]' --input='[0,2,2]' --input=2 | FileCheck %s --check-prefix=OPTIONS
// OPTIONS: [4.0, 5.0]
// OPTIONS-NEXT: [2.0, 6.0]
// OPTIONS-NEXT: [2.0, 7.0]
// OPTIONS-NEXT: [1.0, 8.0, 8.0]
// OPTIONS-NEXT: [5.0, 21.0]

// RUN: segops-opt %S/v2/products.txt -o %t.products
// RUN: segops-opt %S/v2/products-generic.txt | diff %t.products -
// RUN: segops-opt %S/v2/products.mlirbc | diff %t.products -
// RUN: segops-run %S/v2/products.mlirbc --input='[[1],[2]]' --input='[[[3]],[[5]]]' --input='[1,0]' --input='[0,1,2]' | FileCheck %s --check-prefix=PRODUCTS
// PRODUCTS: {{\[}}[5.0], [6.0]]
// PRODUCTS-NEXT: {{\[}}[3.0], [10.0]]
