// Areas and boxes of 8-connected components, from runs of set pixels; no label image is made.
#include "simd.h"

namespace edgesport::VARIANT {
namespace {

constexpr int kWordBits = 64;

// Writes the columns at which a row's runs start and end, in turn. Returns the number of runs.
Index find_runs(const uint8_t* mask, Index width, int32_t* edges) {
  Index count = 0;
  uint64_t carry = 0;
  const auto add_edges = [&](const uint8_t* pixels, Index x) {
    uint64_t bits = 0;
    for (int at = 0; at < kWordBits; at += kVectorBytes) bits |= nonzero_bits(pixels + at) << at;
    for (uint64_t changes = bits ^ (bits << 1 | carry); changes; changes &= changes - 1)
      edges[count++] = x + __builtin_ctzll(changes);
    carry = bits >> (kWordBits - 1);
  };
  Index x = 0;
  for (; x + kWordBits <= width; x += kWordBits) add_edges(mask + x, x);
  uint8_t rest[kWordBits] = {};
  memcpy(rest, mask + x, width - x);
  add_edges(rest, x);
  return count / 2;
}

// A union-find forest in which a parent is always older than its child.
class Forest {
 public:
  explicit Forest(Component* nodes) : nodes_(nodes) {}

  int32_t plant(int32_t y) {
    nodes_[size_] = {size_, 0, INT32_MAX, y, 0, 0};
    return size_++;
  }

  int32_t root(int32_t node) {
    while (nodes_[node].parent != node) node = nodes_[node].parent = parent(parent(node));
    return node;
  }

  int32_t unite(int32_t a, int32_t b) {
    a = root(a), b = root(b);
    return nodes_[max(a, b)].parent = min(a, b);
  }

  void grow(int32_t node, int32_t area, int32_t left, int32_t right, int32_t bottom) {
    Component& component = nodes_[node];
    component.area += area;
    component.left = min(component.left, left);
    component.right = max(component.right, right);
    component.bottom = max(component.bottom, bottom);
  }

  // Gathers each tree into its root and moves the roots to the front. Returns their number.
  Index harvest() {
    for (int32_t node = size_ - 1; node >= 0; --node)
      if (const Component& child = nodes_[node]; child.parent != node)
        grow(child.parent, child.area, child.left, child.right, child.bottom);
    Index roots = 0;
    for (int32_t node = 0; node < size_; ++node)
      if (parent(node) == node) nodes_[roots++] = nodes_[node];
    return roots;
  }

 private:
  int32_t parent(int32_t node) const { return nodes_[node].parent; }

  Component* nodes_;
  int32_t size_ = 0;
};

}  // namespace

Index find_components(Image mask, int32_t* scratch, Component* components) {
  Forest forest(components);
  const Index part = mask.width + kScratchMargin;
  const auto edges_of = [&](Index y) { return scratch + (y & 1) * part; };
  const auto labels_of = [&](Index y) { return scratch + (2 + (y & 1)) * part; };
  edges_of(1)[0] = edges_of(1)[1] = INT32_MAX;
  for (int32_t y = 0; y < mask.height; ++y) {
    int32_t *edges = edges_of(y), *labels = labels_of(y);
    const int32_t *edges_above = edges_of(y + 1), *labels_above = labels_of(y + 1);
    const Index runs = find_runs(row(mask, y), mask.width, edges);
    edges[2 * runs] = edges[2 * runs + 1] = INT32_MAX;  // Stops the searches from the next row.
    for (Index run = 0, above = 0; run < runs; ++run) {
      const int32_t start = edges[2 * run], end = edges[2 * run + 1];
      while (edges_above[2 * above + 1] < start) ++above;
      int32_t label;
      if (edges_above[2 * above] > end) {
        label = forest.plant(y);
      } else {
        label = labels_above[above];
        while (edges_above[2 * above + 2] <= end)
          label = forest.unite(label, labels_above[++above]);
      }
      labels[run] = label;
      forest.grow(label, end - start, start, end, y + 1);
    }
  }
  return forest.harvest();
}

}  // namespace edgesport::VARIANT
