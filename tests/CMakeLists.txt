find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Stand-ins for the driver's libraries, built on NVIDIA's headers and loaded by the real loader.
function(stand_in name source)
  add_library(${name} SHARED stand_ins/${source})
  target_link_libraries(${name} PRIVATE assay_data cuda_headers)
  set_target_properties(${name} PROPERTIES SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand_ins)
endfunction()
stand_in(nvidia-ml nvml.cpp)
stand_in(cuda cuda.cpp)

add_library(test_support STATIC support/recorder.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC assay_cli GTest::gtest_main)

add_library(contract OBJECT contract/contract.cpp)
target_link_libraries(contract PUBLIC test_support)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE contract rapidcheck)
target_compile_definitions(unit_tests PRIVATE STAND_INS="${PROJECT_BINARY_DIR}/stand_ins")
add_dependencies(unit_tests nvidia-ml cuda)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST)

# Runs from any folder that has the bundle's lib/ beside it.
file(GLOB gpu_sources CONFIGURE_DEPENDS gpu/*.cpp)
add_executable(gpu_tests ${gpu_sources})
target_link_libraries(gpu_tests PRIVATE contract cuda_headers)
set_target_properties(gpu_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../lib")
target_link_options(gpu_tests PRIVATE LINKER:--disable-new-dtags)
add_test(NAME gpu_kernels COMMAND gpu_tests)
set_tests_properties(gpu_kernels PROPERTIES LABELS gpu RUN_SERIAL ON)

foreach(part inference schedule training fleet ascend)
  include(${part}.cmake OPTIONAL)
endforeach()

file(GLOB command_tests CONFIGURE_DEPENDS commands/test_*.py gpu/test_*.py)
foreach(file IN LISTS command_tests)
  get_filename_component(name ${file} NAME_WE)
  add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/.deps/venv/bin/pytest -q -p no:cacheprovider ${file})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT ASSAY=$<TARGET_FILE:assay>)
  if(file MATCHES /gpu/)
    set_tests_properties(${name} PROPERTIES LABELS gpu RUN_SERIAL ON)
  endif()
endforeach()
