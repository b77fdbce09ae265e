#pragma once

#include "core/structure/view.h"

// What the members of a hierarchy are called. Texts keep the file's bytes.
namespace oplens {

// Of a node, value or graph; a scope's path.
string_view NameOf(const Hierarchy& tree, MemberId member);

// Its name without the path of `within`, which may be kNoMember. A range is named after its ends or its ops.
std::string LabelOf(const Hierarchy& tree, MemberId member, MemberId within);
// Inside the frame that shows it.
std::string LabelOf(const Hierarchy& tree, const View& view, const View::Box& box);

// A port's value or a node's first result; otherwise kNoValue.
ValueId ValueOf(const Hierarchy& tree, MemberId member);

// At most `most` bytes, cut in the middle between characters, since names differ most at their ends.
std::string Abridge(string_view text, size_t most);

}  // namespace oplens
