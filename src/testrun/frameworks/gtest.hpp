#pragma once

#include "testrun/frameworks/lister.hpp"
#include "testrun/results/verdict.hpp"

namespace assay::testrun {

/// Makes a test of each case of the programs, which all get the arguments. Throws InputError.
TestList list_gtest_cases(const Words& programs, const Words& arguments, const Lister& lister);

/// Has the program write its own report beside the log.
void ask_for_gtest_report(Job& job);

/// Corrects the verdict that the exit status gives by that report, and removes the report.
TestVerdict judge_gtest_case(const Job& job, const Ending& ending, const TestVerdict& by_status, int gpus);

}  // namespace assay::testrun
