#pragma once

#include "core/catalog/name_lookup.h"
#include "core/support/profile.h"

// A test against a value that can never occur would refuse every node, or none, without a word. These throw StatusError
// for one, with a suggestion.
namespace oplens {

// Whether `at` or `skip` names a role, such as "height", and not a position.
bool PicksByRole(const Measure& measure);

// The attribute of one of `ops`, in one of its versions, must be able to have the value.
void CheckAttributeValue(std::span<const NamedOp> ops, string_view attribute, const Literal::Item& value);

// `ops` are those that the test applies to.
void CheckTestValues(const Profile& profile, std::span<const NamedOp> ops, const Test& test);

// The catalog must have what the measure needs: for each of the ops, or under "*" for at least one.
void CheckFits(const Profile& profile, std::span<const NamedOp> ops, bool is_for_all, const Measure& measure);

}  // namespace oplens
