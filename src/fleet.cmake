find_package(simdjson REQUIRED)
assay_layer(fleet fleet USES judge os codec PRIVATE simdjson::simdjson)
set_source_files_properties(fleet/skim.cpp PROPERTIES COMPILE_OPTIONS -O2)
target_link_libraries(assay_cli PUBLIC assay_fleet)
