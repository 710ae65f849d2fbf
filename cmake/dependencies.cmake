# Everything is linked statically, so that the program can be copied to any Linux host.
set(Boost_USE_STATIC_LIBS ON)
set(OPENSSL_USE_STATIC_LIBS ON)
find_package(Boost REQUIRED COMPONENTS filesystem)
find_package(OpenSSL REQUIRED)
find_package(Threads REQUIRED)
find_library(ZLIB_ARCHIVE libz.a REQUIRED)
find_library(SNAPPY_ARCHIVE libsnappy.a REQUIRED)

# These are used as headers alone: their CMake targets would bring shared libraries.
foreach(header CLI/App.hpp fmt/core.h nlohmann/json.hpp rapidjson/reader.h toml++/toml.h utf8.h)
  string(MAKE_C_IDENTIFIER "${header}_DIR" variable)
  find_path(${variable} ${header} REQUIRED)
  include_directories(SYSTEM ${${variable}})
endforeach()
