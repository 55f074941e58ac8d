//===- Internal.td - Every internal op ---------------------*- tablegen -*-===//

include "Dialect/Internal/Primitives.td"
include "Dialect/Internal/Plumbing.td"
include "Dialect/Internal/Device.td"
