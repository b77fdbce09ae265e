#pragma once

#include "core/containers/member.h"
#include "core/readers/tflite/model_file.h"

// What a file records beside its graphs, which must have been read first.
namespace oplens::tflite {

void ReadMetadata(const ModelFile& file);

// Its parts, which throw StatusError, having claimed nothing, if what they read is malformed.

// Descriptions, normalisation and labels, from the FlatBuffer of TFLITE_METADATA.
void ReadModelCard(const ModelFile& file, const Table& root, std::span<const ContainerMember> attachments);
// Origins, from the contents of ONE_source_table and ONE_op_table.
void ReadOneTables(const ModelFile& file, string_view source_table, string_view op_table);
// Origins, from the FlatBuffer of LiteRT's debug_metadata.
void ReadDebugMetadata(const ModelFile& file, const Table& root);

}  // namespace oplens::tflite
