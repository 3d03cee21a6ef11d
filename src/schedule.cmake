assay_layer(schedule schedule USES monitor codec render PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(schedule/planner.cpp schedule/pattern.cpp PROPERTIES COMPILE_OPTIONS -O2)
target_link_libraries(assay_cli PUBLIC assay_schedule)
