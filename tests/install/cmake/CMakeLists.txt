cmake_minimum_required(VERSION 3.16)
project(user C CXX)

find_package(saccade 99 QUIET)
if(saccade_FOUND)
  message(FATAL_ERROR "a request for a later version was accepted")
endif()
find_package(saccade 0.1 REQUIRED)

add_executable(shared classify.c)
target_link_libraries(shared saccade::saccade)
add_executable(static classify.c)
target_link_libraries(static saccade::static)

add_executable(batch batch.cpp)
target_compile_features(batch PRIVATE cxx_std_17)
target_link_libraries(batch saccade::saccade)
