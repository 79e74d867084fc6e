// The default memory limit, read from directory trees that imitate /proc and the cgroup mounts.
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "interpreter/platform/linux_cgroup.h"
#include "interpreter/platform/platform.h"
#include "twite/memory.h"

namespace twite::platform {
namespace {

constexpr std::string_view kV2Mount =
    "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
    "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

class CgroupLimitTest : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_directory_); }

  void WriteFile(std::string_view name, std::string_view text) const {
    const std::filesystem::path path = absl::StrCat(root_directory_, name);
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }

  uint64_t ReadLimit(std::string_view groups, std::string_view mounts) const {
    WriteFile("/proc/self/cgroup", groups);
    WriteFile("/proc/self/mountinfo", mounts);
    return ReadCgroupMemoryLimit(root_directory_);
  }

 private:
  std::string root_directory_ = absl::StrCat(testing::TempDir(), "twite_cgroups_", getpid());
};

TEST_F(CgroupLimitTest, V2UsesTheLowestLimitOfTheGroupAndItsAncestors) {
  WriteFile("/sys/fs/cgroup/a/memory.max", "3000\n");
  WriteFile("/sys/fs/cgroup/a/b/memory.max", "max\n");
  WriteFile("/sys/fs/cgroup/a/b/c/memory.max", "5000\n");
  WriteFile("/sys/fs/cgroup/a/d:e/memory.max", "1000\n");
  EXPECT_EQ(ReadLimit("0::/a/b/c\n", kV2Mount), 3000);
  EXPECT_EQ(ReadLimit("0::/a/d:e\n", kV2Mount), 1000);
  EXPECT_EQ(ReadLimit("0::/\n", kV2Mount), UINT64_MAX);
}

TEST_F(CgroupLimitTest, V2InACgroupNamespace) {
  WriteFile("/sys/fs/cgroup/memory.max", "8589934592\n");
  EXPECT_EQ(ReadLimit("0::/\n", kV2Mount), 8589934592);
  EXPECT_EQ(ReadLimit("0::/../other\n", kV2Mount), UINT64_MAX);
}

TEST_F(CgroupLimitTest, V1UsesTheMemoryControllerOfAHybridSystem) {
  constexpr std::string_view kMounts =
      "31 22 0:27 / /cg/cpu rw - cgroup cgroup rw,cpu\n"
      "32 22 0:28 / /cg/with\\040space rw - cgroup cgroup rw,blkio,memory\n"
      "33 22 0:29 / /cg/unified rw - cgroup2 cgroup2 rw\n";
  WriteFile("/cg/cpu/job/memory.limit_in_bytes", "10\n");
  WriteFile("/cg/with space/other/memory.limit_in_bytes", "20\n");
  WriteFile("/cg/with space/job/memory.limit_in_bytes", "4096\n");
  WriteFile("/cg/with space/job/task/memory.limit_in_bytes", "9223372036854771712\n");
  EXPECT_EQ(ReadLimit("3:cpu:/other\n2:blkio,memory:/job/task\n0::/\n", kMounts), 4096);
}

TEST_F(CgroupLimitTest, V1InAContainerThatMountsASubtree) {
  constexpr std::string_view kMount = "32 22 0:28 /docker/ab /cg ro - cgroup cgroup rw,memory\n";
  WriteFile("/cg/memory.limit_in_bytes", "7000\n");
  WriteFile("/cg/child/memory.limit_in_bytes", "6000\n");
  EXPECT_EQ(ReadLimit("2:memory:/docker/ab\n", kMount), 7000);
  EXPECT_EQ(ReadLimit("2:memory:/docker/ab/child\n", kMount), 6000);
  EXPECT_EQ(ReadLimit("2:memory:/docker/abc\n", kMount), UINT64_MAX);
  WriteFile("/cg/memory.stat", "rss 1\nhierarchical_memory_limit 5000\ntotal_rss 1\n");
  EXPECT_EQ(ReadLimit("2:memory:/docker/ab\n", kMount), 5000);
}

TEST_F(CgroupLimitTest, MissingOrMalformedFilesMeanNoLimit) {
  EXPECT_EQ(ReadLimit("", ""), UINT64_MAX);
  EXPECT_EQ(ReadLimit("0::/a\n", " - cgroup2\n\\ - cgroup\n1 2 3 \\0 \\ - cgroup2 "), UINT64_MAX);
  for (const std::string_view text : {"", "-1\n", "none\n", "99999999999999999999999\n"}) {
    WriteFile("/sys/fs/cgroup/a/memory.max", text);
    EXPECT_EQ(ReadLimit("0::/a\n", kV2Mount), UINT64_MAX) << text;
  }
}

TEST(DefaultMemoryLimitTest, IsThePlatformLimit) {
  EXPECT_LE(GetMemoryLimit(), ReadCgroupMemoryLimit(""));
  EXPECT_EQ(Memory::Limit(), GetMemoryLimit());
  EXPECT_TRUE(absl::IsResourceExhausted(Memory::Allocate(GetMemoryLimit() + 1).status()));
}

}  // namespace
}  // namespace twite::platform
