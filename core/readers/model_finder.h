#pragma once

#include "core/containers/container.h"
#include "core/readers/format.h"

namespace oplens {

// Finds models inside containers, which may be nested. Methods throw StatusError.
class ModelFinder {
 public:
  // Null if the file is of no format.
  using Recognise = const Format* (*)(FileImage & image);

  struct Found {
    File file;
    const Format* format;
    std::optional<FileSet::Neighbours> neighbours;
  };
  struct Listed {
    std::string member_suffix;  // "#MEMBER", or "" for the file itself.
    absl::Status problem;       // Of a member that may be a model, but cannot be read.
  };

  // `name` is what messages call the file.
  ModelFinder(Recognise recognise, std::string name, Expander expander)
      : recognise_(recognise), name_(std::move(name)), expander_(std::make_shared<Expander>(std::move(expander))) {}

  // Without a member, the only model that the file holds.
  Found Find(File file, std::string member_suffix) const;
  std::vector<Listed> List(const File& file) const;

 private:
  const Format* FormatOf(const File& file) const;
  Container OpenContainer(const File& file) const;
  void ListMembers(const Container& container, std::vector<Listed>& listed) const;
  void ListMember(const Container& container, const ContainerMember& member, std::vector<Listed>& listed) const;
  std::string Choices(std::span<const Listed> listed) const;
  std::string OnlyModel(const Container& container) const;
  const ContainerMember& TakeMember(const Container& container, std::string& member_suffix) const;

  Recognise recognise_;
  std::string name_;
  std::shared_ptr<Expander> expander_;
};

}  // namespace oplens
