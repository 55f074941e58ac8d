"""The ops as other libraries write them, and the process that times one library."""
