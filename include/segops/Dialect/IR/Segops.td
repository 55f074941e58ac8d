//===- Segops.td - Every op of the dialect -----------------*- tablegen -*-===//

include "segops/Dialect/IR/Ops.td"
include "segops/Dialect/IR/Primitives.td"
include "segops/Dialect/IR/Plumbing.td"
include "segops/Dialect/IR/Device.td"
