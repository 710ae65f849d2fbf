#include <fstream>
#include <iostream>
#include <span>

#include "pages.hpp"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "Usage: generate FOLDER\n";
    return 2;
  }
  const std::string root = std::span(argv, 2).back();
  for (const auto& files :
       {preflight::manual_pages(), preflight::completions(), preflight::references()}) {
    for (const auto& [path, text] : files) {
      if (!(std::ofstream(root + "/" + path) << text << std::flush)) {
        std::cerr << "cannot write " << root << "/" << path << "\n";
        return 1;
      }
    }
  }
  return 0;
}
