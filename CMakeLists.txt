cmake_minimum_required(VERSION 3.22)
project(kafka-preflight VERSION 1.0.0 LANGUAGES CXX)

set(PREFLIGHT_TESTED_KAFKA "2.8.1, 3.6.2, 3.9.2 and 4.4.0")
option(PREFLIGHT_TESTS "Build the unit tests" ON)
option(PREFLIGHT_SANITIZE "Build with ASan and UBSan, linked dynamically" OFF)
option(PREFLIGHT_FUZZ "Instrument for libFuzzer too; needs Clang and PREFLIGHT_SANITIZE" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -ffunction-sections -fdata-sections")

include(cmake/dependencies.cmake)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Werror -Wno-missing-field-initializers
                    -Wno-sign-conversion)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 raises these on correct uses of std::string and std::optional.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # libstdc++ 12's stable_sort uses a function that it deprecates itself.
  add_compile_options(-Wno-deprecated-declarations)
endif()
add_compile_definitions(_GLIBCXX_ASSERTIONS)
include_directories(include)
if(PREFLIGHT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=address,undefined)
endif()
if(PREFLIGHT_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# One library for each folder, from the sources in it.
function(preflight_library name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
  if(name STREQUAL "model")
    target_precompile_headers(model PRIVATE <algorithm> <array> <chrono> <functional> <map>
                              <optional> <span> <string> <vector> <fmt/core.h>)
  else()
    target_precompile_headers(${name} REUSE_FROM model)
  endif()
endfunction()

preflight_library(model lib/model)
preflight_library(formats lib/formats model OpenSSL::Crypto ${ZLIB_ARCHIVE} ${SNAPPY_ARCHIVE})
preflight_library(config lib/config formats)
preflight_library(probes lib/probes config Boost::filesystem Threads::Threads)
preflight_library(checks checks config)
preflight_library(gate lib/gate checks)
preflight_library(report lib/report model)
preflight_library(edit lib/edit probes)
preflight_library(commands cmd edit gate probes report)
set_source_files_properties(cmd/help.cpp PROPERTIES COMPILE_DEFINITIONS
  "PREFLIGHT_VERSION=\"${PROJECT_VERSION}\";PREFLIGHT_TESTED_KAFKA=\"${PREFLIGHT_TESTED_KAFKA}\"")

add_executable(kafka-preflight cmd/main.cpp)
target_link_libraries(kafka-preflight PRIVATE commands)
if(NOT PREFLIGHT_SANITIZE)
  target_link_options(kafka-preflight PRIVATE -static-pie -Wl,--gc-sections)
endif()

include(cmake/package.cmake)

file(GLOB generator_sources CONFIGURE_DEPENDS tools/generate/*.cpp)
add_executable(generate EXCLUDE_FROM_ALL ${generator_sources})
target_include_directories(generate PRIVATE cmd)
target_compile_options(generate PRIVATE -O0)
target_link_libraries(generate PRIVATE commands)

if(PREFLIGHT_TESTS)
  add_subdirectory(tests)
endif()
