!strings = tensor<?x!segops.string>

// DEFINE: %{bytes} = --input='[120,97,98,99,255]'
// RUN: %run --function=decode --input='[1,3,3,4]' %{bytes} | FileCheck %s --check-prefix=DECODE
// DECODE: ["ab", "", "c"]
// RUN: %run --function=decode --input='[2]' %{bytes} | FileCheck %s --check-prefix=NONE
// NONE: tensor<0x!segops.string> []
// RUN: %run --function=decode --input='[]' %{bytes} | FileCheck %s --check-prefix=EMPTY
// EMPTY: error: offsets is empty, but must have an element
// RUN: %run --function=decode --input='[0,3,2,9]' %{bytes} | FileCheck %s --check-prefix=BACK
// RUN: not segops-run %s --target=cuda-emulated --function=decode --input='[0,3,2,9]' %{bytes} 2>&1 | FileCheck %s --check-prefix=BACK
// BACK: error: offsets[2] is 2, which is not between 3 and the number of bytes, 5
// RUN: %run --function=decode --input='[-1]' %{bytes} | FileCheck %s --check-prefix=NEGATIVE
// NEGATIVE: error: offsets[0] is -1, which is not between 0 and the number of bytes, 5
// RUN: %run --function=decode --input='[0,6]' %{bytes} | FileCheck %s --check-prefix=PAST
// PAST: error: offsets[1] is 6,
func.func @decode(%offsets: tensor<?xi32>, %bytes: tensor<?xui8>) -> !strings {
  %0 = segops.strings_from_offsets %offsets, %bytes : tensor<?xi32>, tensor<?xui8> -> !strings
  return %0 : !strings
}

// RUN: %run --function=encode --input='[["a","bc"],["","d"]]' | FileCheck %s --check-prefix=ENCODE
// RUN: segops-run %s --target=cuda-emulated --function=encode --input='[["a","bc"],["","d"]]' | FileCheck %s --check-prefix=ENCODE
// ENCODE: [0, 0, 1, 2, 4]
// ENCODE-NEXT: [100, 97, 98, 99]
func.func @encode(%strings: tensor<2x?x!segops.string>) -> (tensor<?xi64>, tensor<?xi8>) {
  %rows = arith.constant dense<[1, 0]> : tensor<2xi32>
  %0 = segops.gather %strings[%rows] : tensor<2x?x!segops.string>, tensor<2xi32> -> tensor<2x?x!segops.string>
  %1:2 = segops.strings_to_offsets %0 : tensor<2x?x!segops.string> -> tensor<?xi64>, tensor<?xi8>
  return %1#0, %1#1 : tensor<?xi64>, tensor<?xi8>
}
