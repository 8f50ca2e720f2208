// Where a plane cuts the tetrahedra.

// A quadratic tetrahedron is drawn as eight linear ones. Each node has a bit for each corner that it lies between.
const subTets = {
  4: [[0, 1, 2, 3]],
  10: [[0, 4, 6, 7], [1, 4, 5, 8], [2, 5, 6, 9], [3, 7, 8, 9], [4, 9, 5, 6], [4, 9, 6, 7], [4, 9, 7, 8], [4, 9, 8, 5]],
};
const cornerBits = [1, 2, 4, 8, 3, 6, 5, 9, 10, 12];

// The edges that run from a node above the plane to one below, in their order round the polygon.
function crossedEdges(above, below) {
  const edges = above.flatMap((top) => below.map((bottom) => [top, bottom]));
  return edges.length === 4 ? [edges[0], edges[1], edges[3], edges[2]] : edges;
}

// The geometry of the faces and of the elements' outlines. `coordinate` gives a vertex's place along the colours.
function sectionOf(solid, positions, axis, level, isShown, coordinate) {
  const { tets, regions } = solid;
  const [size, heights] = [solid.shape.nodes_per_tet, positions[axis]];
  const [corners, colours, outlines] = [[], [], []];
  for (let first = 0; first < tets.length; first += size) {
    let count = 0;
    for (let node = first; node < first + size; ++node) count += heights[tets[node]] > level;
    if (count === 0 || count === size || !isShown[regions[tets[first]]]) continue;
    const isAbove = (node) => heights[tets[first + node]] > level;
    for (const nodes of subTets[size]) {
      const polygon = crossedEdges(nodes.filter(isAbove), nodes.filter((node) => !isAbove(node))).map(([top, bottom]) => {
        const [a, b] = [tets[first + top], tets[first + bottom]];
        const share = (level - heights[a]) / (heights[b] - heights[a]);
        const point = positions.map((along) => along[a] + share * (along[b] - along[a]));
        const colour = coordinate(a) + share * (coordinate(b) - coordinate(a));
        return { point, colour, bits: cornerBits[top] | cornerBits[bottom] };
      });
      polygon.forEach((corner, index) => {
        const last = polygon.at(index - 1);
        if ((corner.bits | last.bits) !== 15) outlines.push(...corner.point, ...last.point);
        for (const { point, colour } of index > 1 ? [polygon[0], last, corner] : []) {
          corners.push(...point);
          colours.push(colour, 0.5);
        }
      });
    }
  }
  const geometryOf = (points) => new THREE.BufferGeometry().setAttribute("position", new THREE.Float32BufferAttribute(points, 3));
  return [geometryOf(corners).setAttribute("uv", new THREE.Float32BufferAttribute(colours, 2)), geometryOf(outlines)];
}
