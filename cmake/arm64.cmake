# A toolchain file for Debian's cross compiler. ARM64_ROOT is where the arm64 libraries are unpacked.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
# So that the emulator needs no libraries for the tests' own programs.
set(CMAKE_EXE_LINKER_FLAGS_INIT -static-pie)

set(CMAKE_FIND_ROOT_PATH ${ARM64_ROOT})
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
# Headers that are the same on every architecture come from this machine, Boost's among them.
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE BOTH)
set(Boost_NO_BOOST_CMAKE ON)
# OpenSSL's that differ.
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${ARM64_ROOT}/usr/include/aarch64-linux-gnu)
