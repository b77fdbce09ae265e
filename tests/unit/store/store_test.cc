#include "server/store/store.h"

#include <fstream>
#include <thread>

#include "tests/support/scratch.h"

namespace oplens::test {
namespace {

namespace fs = std::filesystem;
using enum absl::StatusCode;

absl::StatusOr<Store::Update> Put(Store& store, const std::string& bytes, string_view name = "") {
  OPLENS_TRY(upload, store.Begin({{"net.onnx", bytes.size()}}));
  OPLENS_RETURN_IF_ERROR(upload->Append(bytes));
  return store.Commit(*upload, name);
}

class Stored : public testing::Test {
 protected:
  std::shared_ptr<Store> Open() { return Must(Store::Open(folder_, {.budget_bytes = 300, .upload_bytes = 200})); }
  std::string Read(string_view model) { return ReadFile(Must(store_->Find(model))); }
  bool NothingIsIncoming() { return fs::is_empty(folder_ / "incoming"); }

  Scratch scratch_;
  fs::path folder_ = scratch_.path() / "store";
  std::shared_ptr<Store> store_ = Open();
};

TEST_F(Stored, OneFileGoesByItsOwnSha256) {
  const Store::Update first = Must(Put(*store_, "abc"));
  EXPECT_EQ(first.model.digest, "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_FALSE(first.already_stored);
  EXPECT_TRUE(Must(Put(*store_, "abc")).already_stored);
  EXPECT_EQ(Read("label@" + first.model.digest), "abc");
  EXPECT_TRUE(NothingIsIncoming());
}

TEST_F(Stored, TheDigestIgnoresOrderAndPieces) {
  const auto whole = Must(store_->Begin({{"a", 2}, {"deep/er/x", 3}, {"empty", 0}, {"y", 1}}));
  ASSERT_TRUE(whole->Append("mmxxxy").ok());
  const std::string digest = Must(store_->Commit(*whole, "")).model.digest;
  const auto bytewise = Must(store_->Begin({{"b", 2}, {"y", 1}, {"deep/er/x", 3}, {"empty", 0}}));
  for (const char byte : std::string("mmyxxx")) ASSERT_TRUE(bytewise->Append({&byte, 1}).ok());
  EXPECT_EQ(Must(store_->Commit(*bytewise, "")).model.digest, digest);
  EXPECT_EQ(ReadFile(Must(store_->Find(digest)).parent_path() / "deep/er/x"), "xxx");
}

TEST_F(Stored, RefusesBadAnnouncements) {
  for (const char* path :
       {"../x", "/x", "a/../x", "", "a//b", "a/", ".", ".oplens-model", ".oplens-record/x", "a\nb"}) {
    EXPECT_TRUE(Fails(store_->Begin({{"m", 1}, {path, 1}}).status(), kInvalidArgument, "plain path")) << path;
  }
  EXPECT_TRUE(Fails(store_->Begin({{"m", 1}, {"a", 1}, {"a/b", 1}}).status(), kInvalidArgument, "twice"));
  EXPECT_TRUE(Fails(store_->Begin({}).status(), kInvalidArgument, "no file"));
  EXPECT_TRUE(Fails(store_->Begin({{"m", 2}, {"a", UINT64_MAX}}).status(), kResourceExhausted, "limit of 200"));
  for (const char* name : {"..", "a/../b", "/a", "a/", "a+b", "a b", "sha256:0"}) {
    EXPECT_TRUE(Fails(Put(*store_, "abc", name).status(), kInvalidArgument, "not a name")) << name;
  }
  EXPECT_TRUE(NothingIsIncoming());
}

TEST_F(Stored, AnUploadThatIsNotAsAnnouncedLeavesNothing) {
  auto upload = Must(store_->Begin({{"m", 4}}));
  ASSERT_TRUE(upload->Append("abc").ok());
  EXPECT_TRUE(Fails(store_->Commit(*upload, "a").status(), kInvalidArgument, "ended before"));
  EXPECT_TRUE(Fails(upload->Append("de"), kInvalidArgument, "more bytes"));
  EXPECT_TRUE(Fails(store_->Commit(*upload, "a", "sha256:00").status(), kAborted, "announced digest"));
  upload.reset();
  EXPECT_TRUE(Fails(Put(*store_, std::string(kFileListHeading) + "0").status(), kInvalidArgument, "list of files"));
  EXPECT_TRUE(Must(store_->List()).models.empty());
  EXPECT_TRUE(NothingIsIncoming());
}

TEST_F(Stored, NamesMoveAndTheLastOneTakesItsModelAlong) {
  const std::string old_digest = Must(Put(*store_, "old", "net/main")).model.digest;
  const Store::Update moved = Must(Put(*store_, "new", "net/main"));
  EXPECT_EQ(moved.previous_digest, old_digest);
  Must(store_->Name("net", "net/main"));
  EXPECT_TRUE(Fails(store_->Remove(moved.model.digest).status(), kFailedPrecondition, "has the name net"));
  EXPECT_TRUE(Must(store_->Remove("net/main")).still_stored);
  EXPECT_EQ(Read("net"), "new");
  EXPECT_FALSE(Must(store_->Remove("net")).still_stored);
  EXPECT_TRUE(Fails(store_->Name("net", moved.model.digest).status(), kNotFound, "not in the store"));
  EXPECT_EQ(Must(store_->List()).bytes, 3);
}

TEST_F(Stored, RemovingFreesTheDiskEvenOfAModelThatIsOpen) {
  Must(Put(*store_, "open", "open"));
  Must(Put(*store_, "linked", "linked"));
  std::ifstream open(Must(store_->Find("open")));
  fs::create_hard_link(Must(store_->Find("linked")), scratch_.path() / "backup");
  for (const char* name : {"open", "linked"}) Must(store_->Remove(name));
  EXPECT_EQ(open.seekg(0, std::ios::end).tellg(), 0);
  EXPECT_EQ(ReadFile(scratch_.path() / "backup"), "linked");
}

TEST_F(Stored, TheLeastRecentlyUsedWithoutANameExpiresFirst) {
  Must(Put(*store_, std::string(100, 'n'), "kept"));
  const std::string used = Must(Put(*store_, std::string(100, 'a'))).model.digest;
  const std::string unused = Must(Put(*store_, std::string(100, 'b'))).model.digest;
  for (int hours = 9; const std::string& model : {std::string("kept"), used, unused}) {
    fs::last_write_time(Must(store_->Find(model)).parent_path(),
                        fs::file_time_type::clock::now() - std::chrono::hours(hours--));
  }
  Read(used);
  Must(Put(*store_, std::string(100, 'c'), "also-kept"));
  EXPECT_TRUE(Fails(store_->Find(unused).status(), kNotFound, "expired"));
  EXPECT_TRUE(Fails(Put(*store_, std::string(101, 'd')).status(), kResourceExhausted, "models with a name take 200"));
  EXPECT_EQ(Read(used)[0], 'a');
  EXPECT_EQ(Read("kept")[0], 'n');
}

TEST_F(Stored, AModelThatWasNextToExpireStaysOnceAnotherServerNamesIt) {
  std::vector<std::string> digests;
  for (int hours = 9; const char letter : {'a', 'b', 'c'}) {
    digests.push_back(Must(Put(*store_, std::string(100, letter))).model.digest);
    fs::last_write_time(Must(store_->Find(digests.back())).parent_path(),
                        fs::file_time_type::clock::now() - std::chrono::hours(hours--));
  }
  Must(Put(*store_, std::string(100, 'd')));
  Must(Open()->Name("kept", digests[1]));
  Must(Put(*store_, std::string(100, 'e')));
  EXPECT_EQ(Read("kept")[0], 'b');
  for (const int gone : {0, 2}) EXPECT_TRUE(Fails(store_->Find(digests[gone]).status(), kNotFound, "expired"));
}

TEST_F(Stored, GapsAreStoredAsZeros) {
  const auto upload = Must(store_->Begin({{"m", 6, {{0, 1}, {2, 1}, {3, 0}, {4, 2}}}}));
  ASSERT_TRUE(upload->Append("ab").ok());
  const auto committed = Must(store_->Commit(*upload, "a"));
  EXPECT_EQ(committed.model.digest, Must(Put(*store_, Read("a"))).model.digest);
  EXPECT_EQ(Read("a"), std::string("\0a\0b\0\0", 6));
  for (const std::vector<ByteRange>& gaps : {std::vector<ByteRange>{{5, 2}}, {{2, 2}, {3, 1}}, {{1, UINT64_MAX}}}) {
    EXPECT_TRUE(Fails(store_->Begin({{"m", 6, gaps}}).status(), kInvalidArgument, "gaps"));
  }
}

TEST_F(Stored, AnotherServerSweepsOnlyWhatWasAbandoned) {
  const auto running = Must(store_->Begin({{"m", 2}}));
  const fs::path abandoned = scratch_.Write("store/incoming/old/.oplens-record", "1 1 m\n");
  Open();
  EXPECT_FALSE(fs::exists(abandoned.parent_path()));
  ASSERT_TRUE(running->Append("ok").ok());
  Must(store_->Commit(*running, "a"));
  EXPECT_EQ(Read("a"), "ok");
}

TEST_F(Stored, ExpiryOnOneServerNeverTakesWhatAnotherHasNamed) {
  const std::jthread churn([other = Open()](const std::stop_token& stop) {
    for (int i = 0; !stop.stop_requested(); ++i) EXPECT_TRUE(Put(*other, std::string(100, 'a' + i % 5)).ok());
  });
  for (int i = 0; i < 10; ++i) {
    const std::string bytes(100, 'a' + i % 5);
    Must(Put(*store_, bytes, "main"));
    EXPECT_EQ(Read("main"), bytes);
  }
}

TEST_F(Stored, UploadingAgainMendsADamagedCopy) {
  Must(Put(*store_, "abc", "a"));
  fs::resize_file(Must(store_->Find("a")).parent_path() / kRecordFileName, 0);
  EXPECT_TRUE(Fails(store_->Describe("a").status(), kDataLoss, "damaged"));
  EXPECT_FALSE(Must(Put(*store_, "abc")).already_stored);
  EXPECT_EQ(Must(store_->Describe("a")).record.bytes, 3);
}

TEST_F(Stored, OpensOnlyAnEmptyFolderOrItsOwnFormat) {
  EXPECT_TRUE(Fails(Store::Open(scratch_.path()).status(), kFailedPrecondition, "neither empty nor a store"));
  scratch_.Write("store/FORMAT", "oplens store 2\n");
  EXPECT_TRUE(Fails(Store::Open(folder_).status(), kFailedPrecondition, "oplens store 2"));
}

}  // namespace
}  // namespace oplens::test
