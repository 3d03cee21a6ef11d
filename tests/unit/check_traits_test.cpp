#include "core/check_traits.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "cli/catalog.hpp"

namespace assay {
namespace {

TEST(CheckTraits, NameOnlyChecksAndMetricsThatExist) {
  const Catalog catalog = report_catalog();
  for (const CheckTraits& traits : all_check_traits()) {
    EXPECT_TRUE(std::any_of(catalog.entries.begin(), catalog.entries.end(), [&](const Catalog::Entry& entry) {
      return entry.check == traits.check;
    })) << traits.check;
    for (const std::string& speed : traits.speeds) EXPECT_EQ(catalog.find(speed).check, traits.check);
  }
}

}  // namespace
}  // namespace assay
