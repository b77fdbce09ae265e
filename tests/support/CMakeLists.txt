oplens_library(oplens_test_support oplens_core GTest::gtest GTest::gmock)
