cmake_minimum_required(VERSION 3.21)
project(toy LANGUAGES C CXX)

find_package(Segops 0.2 CONFIG REQUIRED)

add_executable(toy Toy.cpp)
target_link_libraries(toy PRIVATE Segops::Compiler)
