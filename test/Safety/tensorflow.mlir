// Imported ops whose sizes depend on the data, for PropertyTest.cpp.

module attributes {tf.versions = {}} {
  func.func @main(%data: tensor<?x3xi32>, %ids: tensor<?xi32>, %n: tensor<i64>) -> (tensor<*xi32>, tensor<*xi64>) {
    %last = "tf.Const"() <{value = dense<-1> : tensor<i32>}> : () -> tensor<i32>
    %sums = "tf.UnsortedSegmentSum"(%data, %ids, %n) : (tensor<?x3xi32>, tensor<?xi32>, tensor<i64>) -> tensor<*xi32>
    %peaks = "tf.Max"(%sums, %last) : (tensor<*xi32>, tensor<i32>) -> tensor<*xi32>
    %filled = "tf.Where"(%sums) : (tensor<*xi32>) -> tensor<*xi64>
    return %peaks, %filled : tensor<*xi32>, tensor<*xi64>
  }
}
