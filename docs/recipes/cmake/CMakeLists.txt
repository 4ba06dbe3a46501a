# Builds app from main.c, with the profile if there is one: app.prof for clang, app.afdo for GCC.
cmake_minimum_required(VERSION 3.13)
project(app C)

if(CMAKE_C_COMPILER_ID MATCHES Clang)
  set(profile_name app.prof)
  set(use_flag -fprofile-sample-use=)
  set(tuning "SHELL:-mllvm -sample-profile-use-profi -mllvm -pgso=false -mllvm -inline-cold-callsite-threshold=225")
  add_compile_options(-fdebug-info-for-profiling)
else()
  set(profile_name app.afdo)
  set(use_flag -fauto-profile=)
  set(tuning -fprofile-partial-training)
  add_compile_options(-gno-record-gcc-switches)
endif()
add_compile_options(-g "-ffile-prefix-map=${CMAKE_SOURCE_DIR}=." "-ffile-prefix-map=${CMAKE_BINARY_DIR}=.")
add_link_options(LINKER:--build-id)

file(GLOB profile CONFIGURE_DEPENDS "${profile_name}")
if(profile)
  # The hash puts the profile's contents on each command line, so a change rebuilds every target.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${profile}")
  file(SHA256 "${profile}" profile_hash)
  add_compile_options("${tuning}" "${use_flag}${profile}" "-DPROFILE_SHA256=${profile_hash}")
endif()

add_executable(app main.c)
