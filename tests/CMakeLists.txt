set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
find_package(GTest REQUIRED)

add_library(decoders STATIC fuzz/decoders.cpp)
target_link_libraries(decoders PUBLIC gate report)

function(preflight_tests name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE decoders probes GTest::gmock GTest::gtest_main)
  target_compile_definitions(${name} PRIVATE FIXTURES="${PROJECT_SOURCE_DIR}/fixtures")
  target_compile_options(${name} PRIVATE -O0)
  target_precompile_headers(${name} PRIVATE <gmock/gmock.h> <fmt/core.h> <preflight/view/cluster.hpp>)
endfunction()

file(GLOB_RECURSE unit_tests CONFIGURE_DEPENDS unit/*.cpp)
preflight_tests(unit-tests ${unit_tests})
if(PREFLIGHT_SANITIZE)
  preflight_tests(decoder-tests unit/decoders_test.cpp unit/kafka_tree_test.cpp unit/segment_test.cpp)
endif()

add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/main.cpp)
target_link_libraries(fuzzer PRIVATE decoders)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)

add_executable(properties-dump EXCLUDE_FROM_ALL lab/properties_dump.cpp)
target_link_libraries(properties-dump PRIVATE probes)

add_executable(replay-gate lab/replay_gate.cpp)
target_link_libraries(replay-gate PRIVATE gate)

# The lab cross-compiles this one. It is a target so that the linters see it.
add_executable(crc32c-check EXCLUDE_FROM_ALL lab/crc32c_check.cpp)
target_link_libraries(crc32c-check PRIVATE formats)
