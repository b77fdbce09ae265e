add_library(oplens_rule_examples STATIC example_files.cc judged_model.cc model_text.cc onnx_bytes.cc tflite_bytes.cc)
target_link_libraries(oplens_rule_examples PUBLIC oplens_test_support)

oplens_test(rules rules_test.cc)
target_link_libraries(rules_test PRIVATE oplens_rule_examples)

add_executable(judge_examples judge_examples.cc)
set_target_properties(judge_examples PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(judge_examples PRIVATE oplens_rule_examples)
