add_segops_library(SegopsOptTool segops-opt.cpp LINK SegopsToolSupport)
add_segops_tool(segops-opt segopsOptMain SegopsOptTool)
