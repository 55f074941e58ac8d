cmake_minimum_required(VERSION 3.21)
# C++ is only for linking MLIR; `run` alone needs none.
project(c-api LANGUAGES C CXX)

find_package(Segops 0.2 CONFIG REQUIRED)

add_executable(run run.c)
target_link_libraries(run PRIVATE Segops::C)

add_executable(lower lower.c)
target_link_libraries(lower PRIVATE Segops::CAPIDialect)
