# These kernels are embedded apart from the others, since only a trainer loads them.
file(GLOB training_sources CONFIGURE_DEPENDS vendors/nvidia/train/*.cpp)
file(GLOB training_kernels CONFIGURE_DEPENDS vendors/nvidia/train/kernels/*.cu)
target_sources(assay_nvidia PRIVATE ${training_sources})
assay_kernels(assay_nvidia training_kernel_images ${training_kernels})
