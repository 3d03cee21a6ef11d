target_sources(test_support PRIVATE support/plain_transformer.cpp)
set_source_files_properties(support/plain_transformer.cpp PROPERTIES COMPILE_OPTIONS -O3)

# As PTX for Ampere alone, so that a Hopper GPU can test the code that other chips run.
function(embed_portable_attention)
  set(ASSAY_GENCODE -gencode=arch=compute_80,code=compute_80)
  assay_kernels(gpu_tests portable_attention_images ${PROJECT_SOURCE_DIR}/src/vendors/nvidia/train/kernels/attention.cu)
endfunction()
embed_portable_attention()

add_executable(dump_training tools/dump_training.cpp)
target_link_libraries(dump_training PRIVATE assay_nvidia cuda_headers)
set_target_properties(dump_training PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../lib")
target_link_options(dump_training PRIVATE LINKER:--disable-new-dtags)
