// RUN: segops-opt %s --segops-rearrange-spans | FileCheck %s

// CHECK-LABEL: @slice
// CHECK: %[[BEGIN:.*]], %[[END:.*]], %[[BYTES:.*]] = segops_internal.to_spans %arg0
// CHECK: %[[B:.*]] = tensor.extract_slice %[[BEGIN]][1] [2] [1] : tensor<4xindex> to tensor<2xindex>
// CHECK: %[[E:.*]] = tensor.extract_slice %[[END]][1] [2] [1]
// CHECK: segops_internal.from_spans %[[B]], %[[E]], %[[BYTES]]
func.func @slice(%s: tensor<4x!segops.string>) -> tensor<2x!segops.string> {
  %0 = tensor.extract_slice %s[1] [2] [1] : tensor<4x!segops.string> to tensor<2x!segops.string>
  return %0 : tensor<2x!segops.string>
}

// CHECK-LABEL: @two_pools
// CHECK-COUNT-2: linalg.generic
// CHECK: %[[POOL:.*]] = tensor.concat dim(0) %{{.*}}, %{{.*}} : (tensor<?xi8>, tensor<?xi8>)
// CHECK: segops_internal.from_spans %{{.*}}, %{{.*}}, %[[POOL]]
func.func @two_pools(%a: tensor<1x!segops.string>, %b: tensor<1x!segops.string>) -> tensor<2x!segops.string> {
  %0 = tensor.concat dim(0) %a, %b : (tensor<1x!segops.string>, tensor<1x!segops.string>) -> tensor<2x!segops.string>
  return %0 : tensor<2x!segops.string>
}

// CHECK-LABEL: @one_pool_twice
// CHECK: %{{.*}}, %{{.*}}, %[[BYTES:.*]] = segops_internal.to_spans %arg0
// CHECK: segops_internal.from_spans %{{.*}}, %{{.*}}, %[[BYTES]]
func.func @one_pool_twice(%a: tensor<1x!segops.string>) -> tensor<2x!segops.string> {
  %0 = tensor.concat dim(0) %a, %a : (tensor<1x!segops.string>, tensor<1x!segops.string>) -> tensor<2x!segops.string>
  return %0 : tensor<2x!segops.string>
}
