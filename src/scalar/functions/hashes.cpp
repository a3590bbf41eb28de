#include <openssl/evp.h>
#include <openssl/rand.h>

#include <algorithm>
#include <bit>
#include <chrono>

#include "base/text.h"
#include "scalar/characters.h"
#include "scalar/functions/call.h"
#include "types/folding.h"
#include "types/uniqueidentifier.h"

// Digests, checksums and random identifiers.
namespace tarn::scalar {
namespace {

const EVP_MD* find_digest(std::string_view name) {
  const std::string upper = ascii_upper(trim_trailing_spaces(name));
  if (upper == "SHA2_256") return EVP_sha256();
  if (upper == "SHA2_512") return EVP_sha512();
  if (upper == "SHA" || upper == "SHA1") return EVP_sha1();
  if (upper == "MD5") return EVP_md5();
  if (upper == "MD2" || upper == "MD4") throw Error(messages::unsupported, "the hash " + upper);
  return nullptr;
}

Kernel hashbytes(const Call& call) {
  const SqlType input = call.type(1).is_binary() ? call.type(1) : call.only_text(1);
  const auto hash = [unicode = input.is_unicode()](Row row) -> std::optional<std::string> {
    const EVP_MD* algorithm = find_digest(row.bytes(0));
    if (algorithm == nullptr) return std::nullopt;
    const std::string utf16 = unicode ? to_utf16(row.bytes(1)) : "";
    const std::string_view bytes = unicode ? utf16 : row.bytes(1);
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
    unsigned size = 0;
    if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), &size, algorithm, nullptr) != 1) {
      throw std::runtime_error("OpenSSL could not compute a digest");
    }
    return std::string(digest.begin(), digest.begin() + size);
  };
  return {.arguments = {call.only_text(0), input},
          .result = SqlType::with_length(TypeId::VarBinary, longest_bounded),
          .body = per_row(hash),
          .nulls = Kernel::Nulls::Maybe};
}

uint32_t mix(uint32_t sum, uint32_t value) { return std::rotl(sum, 4) ^ value; }

/// Values that compare equal have the same checksum.
uint32_t checksum_of(Row row, size_t argument, const SqlType& type) {
  if (row.is_null(argument)) return INT32_MAX;
  uint32_t sum = 0;
  if (type.storage() == Storage::Bytes) {
    std::string folded;
    const std::string_view bytes = type.collation.is_binary()
                                       ? row.bytes(argument)
                                       : (folded = equality_form(row.bytes(argument), type.collation));
    for (const char byte : bytes.substr(0, bytes.find_last_not_of(type.is_binary() ? '\0' : ' ') + 1)) {
      sum = mix(sum, static_cast<uint8_t>(byte));
    }
    return sum;
  }
  Int128 bits = type.is_float() ? std::bit_cast<int64_t>(row.floating(argument) + 0.0) : row.integer(argument);
  if (type.id == TypeId::DateTimeOffset) bits = OffsetTime::unpack(bits).utc_microseconds;
  for (size_t done = 0; done < storage_size(type.storage()); done += 4)
    sum ^= static_cast<uint32_t>(bits >> (8 * done));
  return sum;
}

Kernel checksum(const Call& call) {
  std::vector<SqlType> types(call.size());
  std::string collations;
  for (size_t i = 0; i < types.size(); ++i) {
    types[i] = call.name == "checksum" ? call.type(i) : call.type(i).collated({}, Coercibility::Default);
    collations += types[i].collation.name();
  }
  const auto combine = [types](Row row) {
    uint32_t sum = 0;
    for (size_t i = 0; i < types.size(); ++i) sum = mix(sum, checksum_of(row, i, types[i]));
    return static_cast<int32_t>(sum);
  };
  return {.identity = collations,
          .arguments = types,
          .result = int_type,
          .body = per_row_with_nulls(combine),
          .nulls = Kernel::Nulls::Never,
          .can_fail = false};
}

void fill_randomly(void* bytes, size_t size) {
  if (RAND_bytes(static_cast<uint8_t*>(bytes), static_cast<int>(size)) != 1) {
    throw std::runtime_error("OpenSSL has no random bytes");
  }
}

Kernel newid(const Call& /*call*/) {
  const auto generate = [](std::span<const ColumnView>, size_t rows, ColumnWriter& result) {
    std::vector<GuidBytes> guids(rows);
    fill_randomly(guids.data(), rows * sizeof(GuidBytes));
    for (size_t row = 0; row < rows; ++row) {
      // Version 4, variant 1.
      guids[row][7] = (guids[row][7] & 0x0F) | 0x40;
      guids[row][8] = (guids[row][8] & 0x3F) | 0x80;
      result.set(row, pack_guid(guids[row]));
    }
  };
  return {.result = SqlType::of(TypeId::UniqueIdentifier), .body = generate, .can_fail = false, .deterministic = false};
}

/// What sorts first in it is the time, in nanoseconds.
Kernel new_sequential_id(const Call& /*call*/) {
  const auto generate = [](std::span<const ColumnView>, size_t rows, ColumnWriter& result) {
    std::vector<uint64_t> tails(rows);
    fill_randomly(tails.data(), rows * sizeof(uint64_t));
    int64_t time = 0;
    for (size_t row = 0; row < rows; ++row) {
      time = std::max<int64_t>(time + 1,
                               std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count());
      result.set(row, Int128{time} << 64 | tails[row]);
    }
  };
  return {.result = SqlType::of(TypeId::UniqueIdentifier), .body = generate, .can_fail = false, .deterministic = false};
}

/// The second argument is a seed, which a generator that the system seeds has no use for.
Kernel random_bytes(const Call& call) {
  const auto generate = [](Row row) -> std::optional<std::string> {
    if (row.int64(0) < 1 || row.int64(0) > longest_bounded) return std::nullopt;
    std::string bytes(row.int64(0), '\0');
    fill_randomly(bytes.data(), bytes.size());
    return bytes;
  };
  const SqlType type = SqlType::with_length(TypeId::VarBinary, longest_bounded);
  return {.arguments = call.given({int_type, type}),
          .result = type,
          .body = per_row(generate),
          .nulls = Kernel::Nulls::Maybe,
          .can_fail = false,
          .deterministic = false};
}

constexpr auto functions = std::to_array<Function>({
    {"binary_checksum", 1, many, checksum},
    {"checksum", 1, many, checksum},
    {"crypt_gen_random", 1, 2, random_bytes},
    {"hashbytes", 2, 2, hashbytes},
    {"newid", 0, 0, newid},
    {"newsequentialid", 0, 0, new_sequential_id},
});

}  // namespace

std::span<const Function> hash_functions() { return functions; }

}  // namespace tarn::scalar
