#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

namespace mppi::test {

inline std::string contents_of(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

/// A new folder that is removed with all that is in it.
class Scratch {
 public:
  Scratch() {
    std::string name = testing::TempDir() + "mppi-test-XXXXXX";
    folder_ = mkdtemp(name.data());
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::string path(const std::string& name) const { return folder_ / name; }

  std::string write(const std::string& name, const std::string& contents) const {
    std::ofstream(path(name), std::ios::binary) << contents;
    return path(name);
  }

 private:
  std::filesystem::path folder_;
};

/// A pack for another machine says where its copy of the tests' files is.
inline std::filesystem::path source_folder() {
  const char* const moved = std::getenv("MPPI_SOURCE_DIR");
  return moved != nullptr ? moved : MPPI_SOURCE_DIR;
}

/// For tests on public data, which is no part of the project.
class WithPublicData : public testing::Test {
 protected:
  static std::filesystem::path data() {
    const char* const given = std::getenv("MPPI_DATA_DIR");
    return given != nullptr ? std::filesystem::path(given) : source_folder() / ".." / "shared" / "data";
  }

  void SetUp() override {
    if (!std::filesystem::is_directory(data()))
      GTEST_SKIP() << "no public data in " << data() << "; set MPPI_DATA_DIR";
  }
};

}  // namespace mppi::test
