// A lane that is masked off may lie out of bounds. One that is set may not.

// SIX: 6.0

memref.global "private" constant @three : memref<3xf32> = dense<[1.0, 2.0, 3.0]>

// RUN: %run --function=masked --input='[1,2,3]' --input=3 | FileCheck %s --check-prefix=SIX
// RUN: %run --function=masked --input='[1,2,3]' --input=4 | FileCheck %s --check-prefix=MASKED
func.func @masked(%t: tensor<?xf32>, %count: index) -> f32 {
  %c0 = arith.constant 0 : index
  %zeros = arith.constant dense<0.0> : vector<4xf32>
  %mask = vector.create_mask %count : vector<4xi1>
  %buffer = memref.get_global @three : memref<3xf32>
  // MASKED: :[[#@LINE+1]]:{{[0-9]+}}: error: vector.maskedload: 1 elements from index 3 are not within 3
  %read = vector.maskedload %buffer[%c0], %mask, %zeros : memref<3xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %sum = vector.reduction <add>, %read : vector<4xf32> into f32
  return %sum : f32
}

// RUN: %run --function=expanded --input='[1,2,3]' --input=3 | FileCheck %s --check-prefix=SIX
// RUN: %run --function=expanded --input='[1,2,3]' --input=4 | FileCheck %s --check-prefix=EXPANDED
func.func @expanded(%t: tensor<?xf32>, %count: index) -> f32 {
  %c0 = arith.constant 0 : index
  %zeros = arith.constant dense<0.0> : vector<4xf32>
  %mask = vector.create_mask %count : vector<4xi1>
  %buffer = memref.get_global @three : memref<3xf32>
  // EXPANDED: :[[#@LINE+1]]:{{[0-9]+}}: error: vector.expandload: 4 elements from index 0 are not within 3
  %read = vector.expandload %buffer[%c0], %mask, %zeros : memref<3xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %sum = vector.reduction <add>, %read : vector<4xf32> into f32
  return %sum : f32
}

// RUN: %run --function=gathered --input='[1,2,3]' --input=3 | FileCheck %s --check-prefix=SIX
// RUN: %run --function=gathered --input='[1,2,3]' --input=4 | FileCheck %s --check-prefix=GATHERED
func.func @gathered(%t: tensor<?xf32>, %count: index) -> f32 {
  %c0 = arith.constant 0 : index
  %zeros = arith.constant dense<0.0> : vector<4xf32>
  %mask = vector.create_mask %count : vector<4xi1>
  %lanes = arith.constant dense<[2, 1, 0, -1]> : vector<4xi32>
  // GATHERED: :[[#@LINE+1]]:{{[0-9]+}}: error: vector.gather: 1 elements from index -1 are not within 3
  %read = vector.gather %t[%c0][%lanes], %mask, %zeros : tensor<?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %sum = vector.reduction <add>, %read : vector<4xf32> into f32
  return %sum : f32
}

// RUN: %run --function=transfer --input='[1,2,3]' --input=3 | FileCheck %s --check-prefix=SIX
// RUN: %run --function=transfer --input='[1,2,3]' --input=4 | FileCheck %s --check-prefix=TRANSFER
func.func @transfer(%t: tensor<?xf32>, %count: index) -> f32 {
  %c0 = arith.constant 0 : index
  %mask = vector.create_mask %count : vector<4xi1>
  %pad = arith.constant 0.0 : f32
  // TRANSFER: :[[#@LINE+1]]:{{[0-9]+}}: error: vector.transfer_read: 1 elements from index 3 are not within 3
  %read = vector.transfer_read %t[%c0], %pad, %mask {in_bounds = [true]} : tensor<?xf32>, vector<4xf32>
  %sum = vector.reduction <add>, %read : vector<4xf32> into f32
  return %sum : f32
}

// RUN: %run --function=wrapped --input='[1,2,3]' --input=3 | FileCheck %s --check-prefix=SIX
// RUN: %run --function=wrapped --input='[1,2,3]' --input=4 | FileCheck %s --check-prefix=WRAPPED
func.func @wrapped(%t: tensor<?xf32>, %count: index) -> f32 {
  %c0 = arith.constant 0 : index
  %mask = vector.create_mask %count : vector<4xi1>
  %pad = arith.constant 0.0 : f32
  // WRAPPED: :[[#@LINE+1]]:{{[0-9]+}}: error: vector.transfer_read: 1 elements from index 3 are not within 3
  %read = vector.mask %mask { vector.transfer_read %t[%c0], %pad {in_bounds = [true]} : tensor<?xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  %sum = vector.reduction <add>, %read : vector<4xf32> into f32
  return %sum : f32
}

// RUN: %run --function=lane --input=2 | FileCheck %s --check-prefix=LANE
func.func @lane(%i: index) -> f32 {
  %pair = arith.constant dense<[1.0, 2.0]> : vector<2xf32>
  // LANE: :[[#@LINE+1]]:8: error: vector.extract: index 2 is not in [0, 2)
  %x = vector.extract %pair[%i] : f32 from vector<2xf32>
  return %x : f32
}
