// RUN: segops-opt %s --segops-flatten-modules --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: module {
// CHECK-NEXT: func.func private @helper()
// CHECK: func.func private @[[RENAMED:helper_.*]]()
// CHECK: func.func @main()
// CHECK-NEXT: call @[[RENAMED]]()
func.func private @helper() { return }
module @outer {
  module @helper {
    func.func private @helper() { return }
    func.func @main() {
      call @helper() : () -> ()
      return
    }
  }
}

// -----

func.func @main() { return }
module {
  // expected-error @+1 {{@main is public in two modules}}
  func.func @main() { return }
}
