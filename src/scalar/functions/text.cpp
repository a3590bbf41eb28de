#include "base/text.h"

#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "scalar/characters.h"
#include "scalar/concatenation.h"
#include "scalar/conversion.h"
#include "scalar/functions/call.h"
#include "scalar/moment.h"
#include "types/folding.h"

// Functions that build new text.
namespace tarn::scalar {
namespace {

constexpr size_t npos = std::string_view::npos;

/// As long as the first argument allows, and Unicode if any argument is.
SqlType edited_type(std::span<const SqlType> arguments) {
  const auto unicode = std::ranges::find_if(arguments, &SqlType::is_unicode);
  return varying(unicode != arguments.end() ? *unicode : arguments[0],
                 arguments[0].is_max() ? unbounded : longest_bounded);
}

std::vector<SqlType> all_as_text(const Call& call) {
  std::vector<SqlType> types(call.size());
  for (size_t i = 0; i < types.size(); ++i) types[i] = call.text(i);
  return types;
}

Kernel change_case(const Call& call) {
  const SqlType type = varying(call.text(0));
  const auto change = [type, upper = call.name == "upper"](Row row) {
    const std::string_view text = row.bytes(0);
    if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) {
      return upper ? ascii_upper(text) : ascii_lower(text);
    }
    std::string changed;
    for (size_t at = 0; at < text.size();) {
      const auto character = static_cast<UChar32>(next_character(text, at));
      append_character(changed, upper ? u_toupper(character) : u_tolower(character));
    }
    return fit_to(changed, type);
  };
  return {.arguments = {call.text(0)}, .result = type, .body = per_row(change), .can_fail = false};
}

Kernel reverse(const Call& call) {
  const auto reversed = [](Row row) {
    std::string result;
    for (std::string_view text = row.bytes(0); !text.empty();) {
      const size_t last = skip_characters_back(text, text.size(), 1);
      result += text.substr(last);
      text = text.substr(0, last);
    }
    return result;
  };
  return {.arguments = {call.text(0)}, .result = varying(call.text(0)), .body = per_row(reversed), .can_fail = false};
}

size_t count_occurrences(std::string_view text, std::string_view needle) {
  size_t count = 0;
  for (size_t at = find_bytes(text, needle); at != npos; at = find_bytes(text, needle, at + needle.size())) ++count;
  return count;
}

Kernel replace(const Call& call) {
  const std::vector<SqlType> arguments = all_as_text(call);
  const SqlType type = edited_type(arguments);
  const Collation collation = call.collation();
  const auto replaced = [type, collation](Row row) {
    std::string_view text = row.bytes(0);
    std::string folded_text, folded_old;
    std::string_view searched = fold_characters(text, collation, folded_text);
    const std::string_view old = fold_characters(row.bytes(1), collation, folded_old);
    const std::string_view replacement = row.bytes(2);
    if (old.empty()) return fit_to(text, type);
    if (type.is_max() && replacement.size() > old.size()) {
      check_size(text.size() + Int128{count_occurrences(searched, old)} * (replacement.size() - old.size()));
    }
    // Folding keeps the number of characters, but not that of bytes.
    const auto take = [&](size_t bytes) {
      const std::string_view taken = text.substr(
          0, collation.is_binary() ? bytes : skip_characters(text, 0, count_characters(searched.substr(0, bytes))));
      text.remove_prefix(taken.size());
      searched.remove_prefix(bytes);
      return taken;
    };
    std::string result;
    for (size_t at = find_bytes(searched, old); at != npos; at = find_bytes(searched, old)) {
      result += take(at);
      if (!append_within(result, replacement, type)) return fit_to(result, type);
      take(old.size());
    }
    return fit_to(result.append(text), type);
  };
  const std::optional<std::string_view> replacement = call.constant_text(2);
  const bool may_grow = !replacement || replacement->size() > call.constant_text(1).value_or(" ").size();
  return {.identity = collation.name(),
          .arguments = arguments,
          .result = type,
          .body = per_row(replaced),
          .can_fail = type.is_max() && may_grow};
}

Kernel translate(const Call& call) {
  const std::vector<SqlType> arguments = all_as_text(call);
  const SqlType type = edited_type(arguments);
  const Collation collation = call.collation();
  const auto translated = [type, collation](Row row) {
    const std::string_view from = row.bytes(1);
    const std::string_view to = row.bytes(2);
    if (count_characters(from) != count_characters(to)) throw Error(messages::unequal_translation);
    std::vector<std::pair<char32_t, char32_t>> pairs;
    for (size_t i = 0, j = 0; i < from.size() && j < to.size();) {
      pairs.emplace_back(fold_character(next_character(from, i), collation), next_character(to, j));
    }
    // The first mention of a character wins.
    std::ranges::stable_sort(pairs, {}, &std::pair<char32_t, char32_t>::first);
    const std::string_view text = row.bytes(0);
    std::string result;
    for (size_t at = 0; at < text.size();) {
      const char32_t character = next_character(text, at);
      const char32_t folded = fold_character(character, collation);
      const auto found = std::ranges::lower_bound(pairs, std::pair(folded, U'\0'));
      append_character(result, found != pairs.end() && found->first == folded ? found->second : character);
      check_size(result.size());
    }
    return fit_to(result, type);
  };
  return {.identity = collation.name(), .arguments = arguments, .result = type, .body = per_row(translated)};
}

Kernel stuff(const Call& call) {
  const SqlType original = call.text_or_bytes(0);
  const SqlType inserted = original.is_binary() ? widest(original) : call.text(3);
  const SqlType type = concatenated_type(std::array{original, inserted});
  const auto stuffed = [type](Row row) -> std::optional<std::string> {
    if (row.is_null(0) || row.is_null(1) || row.is_null(2) || row.int64(1) < 1 || row.int64(2) < 0) return std::nullopt;
    const std::string_view value = row.bytes(0);
    const auto skip = [&](size_t at, size_t count) {
      return type.is_binary() ? std::min(at + count, value.size()) : skip_characters(value, at, count);
    };
    const size_t begin = skip(0, row.int64(1) - 1);
    if (begin == value.size()) return std::nullopt;
    std::string result(value.substr(0, begin));
    if (!row.is_null(3)) append_within(result, row.bytes(3), type);
    append_within(result, value.substr(skip(begin, row.int64(2))), type);
    return fit_to(result, type);
  };
  return {.arguments = {original, call.count(1), call.count(2), inserted},
          .result = type,
          .body = per_row_with_nulls(stuffed),
          .nulls = Kernel::Nulls::Maybe,
          .can_fail = type.is_max()};
}

/// A bounded type holds only whole copies.
std::optional<std::string> repeat(std::string_view text, int64_t count, const SqlType& type) {
  if (count < 0) return std::nullopt;
  if (text.empty()) return "";
  if (!type.is_max())
    count = std::min<int64_t>(count, type.length / (type.is_unicode() ? utf16_length(text) : text.size()));
  check_size(Int128{count} * text.size());
  const size_t size = count * text.size();
  std::string result(text.substr(0, size));
  result.reserve(size);
  while (result.size() < size) result.append(result, 0, size - result.size());
  return result;
}

SqlType repeated_type(const SqlType& unit, std::optional<int64_t> count) {
  if (unit.is_max() || !count) return widest(unit);
  return varying(unit, unit.length * std::clamp<int64_t>(*count, 0, longest_bounded));
}

Kernel replicate(const Call& call) {
  const SqlType type = repeated_type(call.text(0), call.constant_integer(1));
  return {.arguments = {call.text(0), bigint_type},
          .result = type,
          .body = per_row([type](Row row) { return repeat(row.bytes(0), row.int64(1), type); }),
          .nulls = Kernel::Nulls::Maybe,
          .can_fail = type.is_max()};
}

Kernel space(const Call& call) {
  const SqlType type = repeated_type(SqlType::varchar(1), call.constant_integer(0));
  return {.arguments = {int_type},
          .result = type,
          .body = per_row([type](Row row) { return repeat(" ", row.int64(0), type); }),
          .nulls = Kernel::Nulls::Maybe,
          .can_fail = false};
}

/// CONCAT, and CONCAT_WS, whose first argument goes between the others. Both skip nulls.
Kernel concat(const Call& call) {
  const size_t first = call.name == "concat_ws" ? 1 : 0;
  const std::vector<SqlType> arguments = all_as_text(call);
  std::vector<SqlType> parts = arguments;
  if (first == 1) parts.insert(parts.end(), call.size() - 3, arguments[0]);
  const SqlType type = concatenated_type(parts);
  const auto join = [type, first](Row row) {
    const std::string_view separator = first == 1 && !row.is_null(0) ? row.bytes(0) : "";
    std::string joined;
    bool started = false;
    for (size_t i = first; i < row.size(); ++i) {
      if (row.is_null(i)) continue;
      if (std::exchange(started, true)) append_within(joined, separator, type);
      if (!append_within(joined, row.bytes(i), type)) break;
    }
    joined.resize(cut_to(joined, type).size());
    return joined;
  };
  return {.arguments = arguments,
          .result = type,
          .body = per_row_with_nulls(join),
          .nulls = Kernel::Nulls::Never,
          .can_fail = type.is_max()};
}

Kernel concat_operator(const Call& call) {
  const auto is_bytes = [&](size_t i) { return call.type(i).is_binary() || call[i].is_null_literal(); };
  if (!is_bytes(0) || !is_bytes(1)) return concatenation(all_as_text(call));
  const auto bytes = [&](size_t i) {
    return call.type(i).is_binary() ? call.type(i) : SqlType::with_length(TypeId::VarBinary, 1);
  };
  return concatenation({bytes(0), bytes(1)});
}

/// By code. It is that of every collation without UTF8 in its name.
const std::u16string& code_page_1252() {
  static const std::u16string characters = [] {
    std::string codes(256, '\0');
    std::iota(codes.begin(), codes.end(), '\0');
    const icu::UnicodeString text(codes.data(), static_cast<int32_t>(codes.size()), "windows-1252");
    return std::u16string(text.getBuffer(), text.length());
  }();
  return characters;
}

/// ASCII gives the first byte in the collation's code page, and UNICODE the first character.
Kernel first_code(const Call& call) {
  const bool is_1252 = call.name == "ascii" && call.type(0).is_text() && !call.type(0).collation.has(Collation::Utf8);
  const auto code = [is_1252, whole = call.name == "unicode"](Row row) -> std::optional<char32_t> {
    const std::string_view text = row.bytes(0);
    if (text.empty()) return std::nullopt;
    size_t at = 0;
    if (!whole && !is_1252) return static_cast<uint8_t>(text.front());
    const char32_t first = next_character(text, at);
    if (whole) return first;
    const size_t found = std::ranges::find(code_page_1252(), first) - code_page_1252().begin();
    return found < code_page_1252().size() ? found : '?';
  };
  return {.identity = is_1252 ? "1252" : "",
          .arguments = {call.name == "ascii" ? call.text_or_bytes(0) : call.text(0)},
          .result = int_type,
          .body = per_row(code),
          .nulls = Kernel::Nulls::Maybe,
          .can_fail = false};
}

/// All text is kept as UTF-8, so a code above 127 needs a longer type than CHAR's, which only a constant can be given.
Kernel from_code_1252(const Call& call) {
  const std::optional<Value>& given = call[0].constant;
  const bool is_wide = given && !given->is_null() && convert(*given, int_type).integer() > 0x7F;
  const auto character = [is_wide](Row row) -> std::optional<std::string> {
    const int64_t code = row.int64(0);
    if (code < 0 || code >= std::ssize(code_page_1252())) return std::nullopt;
    if (code > 0x7F && !is_wide) throw Error(messages::unsupported, "CHAR of a column's code above 127; use NCHAR");
    std::string text;
    append_character(text, code_page_1252()[code]);
    return text;
  };
  return {.identity = is_wide ? "wide" : "",
          .arguments = {int_type, int_type},
          .result = is_wide ? SqlType::with_length(TypeId::VarChar, 3) : SqlType::with_length(TypeId::Char, 1),
          .body = per_row(character),
          .nulls = Kernel::Nulls::Maybe};
}

/// CHAR takes one byte, and in UTF-8 only those below 128 are whole characters. The binder adds a code page, if any.
Kernel from_code(const Call& call) {
  if (call.size() > 1) return from_code_1252(call);
  const bool unicode = call.name == "nchar";
  const auto character = [highest = unicode ? UCHAR_MAX_VALUE : 0x7F](Row row) -> std::optional<std::string> {
    const int64_t code = row.int64(0);
    if (code < 0 || code > highest) return std::nullopt;
    if (U_IS_SURROGATE(code)) throw Error(messages::lone_surrogate, code);
    std::string text;
    append_character(text, code);
    return text;
  };
  return {.arguments = {int_type},
          .result = unicode ? SqlType::nvarchar(2) : SqlType::with_length(TypeId::Char, 1),
          .body = per_row(character),
          .nulls = Kernel::Nulls::Maybe,
          .can_fail = unicode};
}

std::string soundex_of(std::string_view text) {
  // For A to Z. Vowels part equal codes, and H and W, marked with a dot, do not.
  constexpr std::string_view codes = "0123012.02245501262301.202";
  const auto code_of = [&](char letter) { return codes[(letter | 0x20) - 'a']; };
  if (text.empty() || !is_letter(text.front())) return "0000";
  std::string result = ascii_upper(text.substr(0, 1));
  char previous = code_of(text.front());
  for (const char letter : text.substr(1)) {
    if (!is_letter(letter) || result.size() == 4) break;
    const char code = code_of(letter);
    if (code == '.') continue;
    if (code != '0' && code != previous) result += code;
    previous = code;
  }
  result.resize(4, '0');
  return result;
}

Kernel soundex(const Call& call) {
  return {.arguments = {call.text(0)},
          .result = SqlType::varchar(5),
          .body = per_row([](Row row) { return soundex_of(row.bytes(0)); }),
          .can_fail = false};
}

/// A point for the same letter, and one for each digit of the longest run that the codes share.
Kernel difference(const Call& call) {
  const auto likeness = [](Row row) {
    const std::string left = soundex_of(row.bytes(0));
    const std::string right = soundex_of(row.bytes(1));
    const int letter = left[0] == right[0] ? 1 : 0;
    const auto shares = [&](size_t at, size_t size) { return left.find(right.substr(at, size), 1) != npos ? 1 : 0; };
    if (shares(1, 3) != 0) return letter + 3;
    if (shares(1, 2) + shares(2, 2) != 0) return letter + 2;
    return letter + std::min(shares(1, 1) + shares(2, 1) + shares(3, 1), 2);
  };
  return {.arguments = all_as_text(call), .result = int_type, .body = per_row(likeness), .can_fail = false};
}

/// Gives 1 for the rows of text that are not blank and convert to at least one of the types.
Kernel converts_to(const Call& call, std::initializer_list<SqlType> types) {
  if (call.type(0).is_temporal() && !is_legacy_datetime(call.type(0))) call.reject(0);
  std::vector<KernelPtr> attempts;
  for (const SqlType& type : types) {
    attempts.push_back(resolve_conversion(SqlType::varchar(), type, {Conversion::Kind::Try}, call.settings));
  }
  const auto body = [=](std::span<const ColumnView> arguments, size_t rows, ColumnWriter& result) {
    std::vector<bool> converts(rows);
    for (const KernelPtr& attempt : attempts) {
      OwnedColumn converted(attempt->result.storage(), rows);
      attempt->body(arguments, rows, converted);
      for (size_t row = 0; row < rows; ++row) converts[row] = converts[row] || !converted.view().is_null(row);
    }
    for (size_t row = 0; row < rows; ++row) {
      result.set<int32_t>(row, converts[row] && !trim_spaces(arguments[0].bytes(row)).empty());
    }
  };
  return {.identity = call.settings.date_format,
          .arguments = {call.text(0)},
          .result = int_type,
          .body = body,
          .nulls = Kernel::Nulls::Never,
          .can_fail = false};
}

constexpr auto functions = std::to_array<Function>({
    {"ascii", 1, 1, first_code},
    {"char", 1, 1, from_code},
    {"concat", 2, many, concat},
    {"concat_operator", 2, 2, concat_operator},
    {"concat_ws", 3, many, concat},
    {"difference", 2, 2, difference},
    {"isdate", 1, 1, [](const Call& call) { return converts_to(call, {datetime_type}); }},
    {"isnumeric", 1, 1, [](const Call& call) { return converts_to(call, {float_type, SqlType::of(TypeId::Money)}); }},
    {"lower", 1, 1, change_case},
    {"nchar", 1, 1, from_code},
    {"replace", 3, 3, replace},
    {"replicate", 2, 2, replicate},
    {"reverse", 1, 1, reverse},
    {"soundex", 1, 1, soundex},
    {"space", 1, 1, space},
    {"stuff", 4, 4, stuff},
    {"translate", 3, 3, translate},
    {"unicode", 1, 1, first_code},
    {"upper", 1, 1, change_case},
});

}  // namespace

std::span<const Function> text_functions() { return functions; }

}  // namespace tarn::scalar
