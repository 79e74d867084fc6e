#include <algorithm>
#include <cstdint>
#include <iterator>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_split.h"
#include "kernels/common/checks.h"
#include "kernels/common/options.h"
#include "kernels/ops/text/register.h"

namespace twite {
namespace {

// Outputs the sequences of `ngram_size` words of a sentence that skip at most `max_skip_size` words
// between consecutive words. With `include_all_ngrams`, it also outputs the shorter sequences. A
// sentence of fewer than `ngram_size` words produces no output.
class SkipGram final : public Operator {
 public:
  static constexpr OperatorSpec kSpec = {.types = DataType::kString};

  absl::Status Check(Node& node) override {
    const auto& options = GetBuiltinOptions<schema::SkipGramOptions>(node);
    ngram_size_ = options.ngram_size();
    max_skip_size_ = options.max_skip_size();
    include_all_ngrams_ = options.include_all_ngrams();
    TWITE_REQUIRE(ngram_size_ > 0, "ngram_size is ", ngram_size_, ", but should be positive");
    TWITE_REQUIRE(max_skip_size_ >= 0, "max_skip_size is ", max_skip_size_,
                  ", but should be 0 or more");
    TWITE_TRY(RequireSize(node.input(0), 1, "the sentence"));
    return node.DeferOutput(0, DataType::kString);
  }

  absl::Status Run(Node& node) override {
    TWITE_TRY(SplitIntoWords(*node.input(0).data<std::string_view>()));
    int64_t count = 0;
    size_t character_count = 0;
    TWITE_TRY(ForEachNgram([&] {
      for (const int64_t word : ngram_) character_count += words_[word].size() + 1;
      TWITE_REQUIRE(character_count + (++count * sizeof(std::string_view)) <= kMaxOutputBytes,
                    "the n-grams of ", words_.size(), " words are above the limit of ",
                    kMaxOutputBytes >> 20, " MiB");
      return absl::OkStatus();
    }));
    TWITE_TRY(characters_.Reserve(character_count));
    TWITE_TRY(node.ResizeOutput(0, {count}));
    auto* result = node.output().data<std::string_view>();
    char* next = characters_.data<char>();
    return ForEachNgram([&] {
      const char* start = next;
      for (const int64_t word : ngram_) {
        next += words_[word].copy(next, words_[word].size());
        *next++ = ' ';
      }
      *result++ = {start, next - 1};
      return absl::OkStatus();
    });
  }

 private:
  // This limits the output, because the number of n-grams is exponential in `ngram_size`.
  static constexpr size_t kMaxOutputBytes = size_t{256} << 20;

  absl::Status SplitIntoWords(std::string_view sentence) {
    const auto words = absl::StrSplit(sentence, absl::ByAsciiWhitespace(), absl::SkipEmpty());
    const size_t count = std::distance(words.begin(), words.end());
    TWITE_TRY(word_memory_.Reserve(count * sizeof(std::string_view)));
    TWITE_TRY(ngram_memory_.Reserve(std::min<size_t>(count, ngram_size_) * sizeof(int64_t)));
    std::copy(words.begin(), words.end(), word_memory_.data<std::string_view>());
    words_ = {word_memory_.data<std::string_view>(), count};
    return absl::OkStatus();
  }

  void ResizeNgram(size_t size) { ngram_ = {ngram_memory_.data<int64_t>(), size}; }

  // Returns the index of the last word that may extend `ngram_`. Enough words must follow it to
  // complete the n-gram, so the search takes time proportional to the size of its output.
  int64_t GetLastCandidate() const {
    const int64_t remaining_count = include_all_ngrams_ ? 1 : ngram_size_ - std::ssize(ngram_);
    const int64_t last = std::ssize(words_) - remaining_count;
    return ngram_.empty() ? last : std::min(last, ngram_.back() + 1 + max_skip_size_);
  }

  // Calls `visit` with each n-gram in `ngram_`. An n-gram is visited after all those of which it is
  // a prefix.
  absl::Status ForEachNgram(absl::FunctionRef<absl::Status()> visit) {
    ResizeNgram(0);
    if (std::ssize(words_) < ngram_size_) return absl::OkStatus();
    for (int64_t next = 0;; ++next) {
      if (std::ssize(ngram_) < ngram_size_ && next <= GetLastCandidate()) {
        ResizeNgram(ngram_.size() + 1);
        ngram_.back() = next;
        continue;
      }
      if (ngram_.empty()) return absl::OkStatus();
      if (include_all_ngrams_ || std::ssize(ngram_) == ngram_size_) TWITE_TRY(visit());
      next = ngram_.back();
      ngram_.remove_suffix(1);
    }
  }

  int64_t ngram_size_ = 0;
  int64_t max_skip_size_ = 0;
  bool include_all_ngrams_ = false;
  absl::Span<const std::string_view> words_;
  // These are indices into `words_`.
  absl::Span<int64_t> ngram_;
  Memory word_memory_;
  Memory ngram_memory_;
  Memory characters_;
};

}  // namespace

void RegisterSkipGram(Registry& registry) {
  registry.Add<SkipGram>(schema::BuiltinOperator_SKIP_GRAM);
}

}  // namespace twite
