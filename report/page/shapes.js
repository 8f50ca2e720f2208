// Triangles as three.js geometry. Points are [3][vertices].

const [heldFlag, midSideFlag] = [1, 2];

// Twice each triangle's area, along its normal.
function areaVectors([x, y, z], triangles) {
  const areas = new Float32Array(triangles.length);
  for (let first = 0; first < triangles.length; first += 3) {
    const [a, b, c] = [triangles[first], triangles[first + 1], triangles[first + 2]];
    areas[first] = (y[b] - y[a]) * (z[c] - z[a]) - (z[b] - z[a]) * (y[c] - y[a]);
    areas[first + 1] = (z[b] - z[a]) * (x[c] - x[a]) - (x[b] - x[a]) * (z[c] - z[a]);
    areas[first + 2] = (x[b] - x[a]) * (y[c] - y[a]) - (y[b] - y[a]) * (x[c] - x[a]);
  }
  return areas;
}

// Gives a vertex a copy for each side of a sharp edge, so that shading is smooth elsewhere.
// The result's `sources` has each copy's vertex.
function splitAtCreases(points, triangles) {
  const leastCosine = Math.cos((50 * Math.PI) / 180);
  const areas = areaVectors(points, triangles);
  const dot = (a, b) => areas[a] * areas[b] + areas[a + 1] * areas[b + 1] + areas[a + 2] * areas[b + 2];
  const isSmooth = (a, b) => dot(a, b) > leastCosine * Math.sqrt(dot(a, a) * dot(b, b));
  const lastCopies = new Int32Array(points[0].length).fill(-1);
  const [sources, faces, earlierCopies] = [[], [], []];
  const corners = triangles.map((vertex, corner) => {
    const face = corner - (corner % 3);
    let copy = lastCopies[vertex];
    while (copy >= 0 && !isSmooth(faces[copy], face)) copy = earlierCopies[copy];
    if (copy >= 0) return copy;
    faces.push(face);
    earlierCopies.push(lastCopies[vertex]);
    return (lastCopies[vertex] = sources.push(vertex) - 1);
  });
  return { corners, sources };
}

class Surface {
  constructor({ axes, triangles }, origin = [0, 0, 0]) {
    this.rest = axes.map((axis, index) => valuesOf(axis, origin[index]));
    this.triangles = indicesOf(triangles);
    Object.assign(this, splitAtCreases(this.rest, this.triangles));
    this.geometry = new THREE.BufferGeometry();
    this.geometry.setIndex(new THREE.BufferAttribute(this.corners, 1));
    for (const [name, width] of Object.entries({ position: 3, normal: 3, uv: 2 })) {
      this.geometry.setAttribute(name, new THREE.BufferAttribute(new Float32Array(width * this.sources.length), width));
    }
    this.place(this.rest);
  }

  place(points) {
    const { position, normal } = this.geometry.attributes;
    const [x, y, z] = points;
    this.sources.forEach((vertex, copy) => position.setXYZ(copy, x[vertex], y[vertex], z[vertex]));
    const [areas, sums] = [areaVectors(points, this.triangles), normal.array.fill(0)];
    this.corners.forEach((copy, corner) => {
      for (let axis = 0; axis < 3; ++axis) sums[3 * copy + axis] += areas[corner - (corner % 3) + axis];
    });
    this.geometry.normalizeNormals();
    position.needsUpdate = normal.needsUpdate = true;
    this.geometry.boundingSphere = null;
  }
}

// The solid, whose first vertices are those of the faces round each of its regions.
class Solid extends Surface {
  constructor(shape, origin) {
    super(shape.surface, origin);
    this.faceVertices = this.rest[0].length;
    this.rest = this.rest.map((ofFaces, axis) => Float64Array.from([...ofFaces, ...valuesOf(shape.interior[axis], origin[axis])]));
    Object.assign(this, { flags: bytesOf(shape.flags), regions: bytesOf(shape.regions), shape });
    const onPositions = () => new THREE.BufferGeometry().setAttribute("position", this.geometry.attributes.position);
    [this.edges, this.dots] = [onPositions(), onPositions()];
  }

  get tets() {
    return (this.decodedTets ??= indicesOf(this.shape.tets));
  }

  // With the frame's displacements magnified. There are as many as the frame has.
  positionsAt(frame, magnification) {
    if (!frame) return this.rest;
    return [frame.ux, frame.uy, frame.uz].map((moves, axis) =>
      valuesOf(moves).map((move, vertex) => this.rest[axis][vertex] + magnification * move),
    );
  }

  // `isShown` has an entry for each region. Of a quadratic face, only the outline counts as edges.
  select(isShown) {
    if (this.selection === isShown.join()) return;
    this.selection = isShown.join();
    const [faces, edges, dots] = [[], [], []];
    this.corners.forEach((copy, corner) => {
      const next = corner % 3 === 2 ? corner - 2 : corner + 1;
      const [from, to] = [this.triangles[corner], this.triangles[next]];
      if (!isShown[this.regions[from]]) return;
      faces.push(copy);
      if (from < to && !(this.flags[from] & this.flags[to] & midSideFlag)) edges.push(copy, this.corners[next]);
      if (this.flags[from] & heldFlag) dots.push(copy);
    });
    const asIndex = (list) => new THREE.BufferAttribute(Uint32Array.from(list), 1);
    this.dispose();
    this.geometry.setIndex(asIndex(faces));
    this.edges.setIndex(asIndex(edges));
    this.dots.setIndex(asIndex(dots));
  }

  // `coordinate` gives each vertex's place along the colour texture.
  colour(coordinate) {
    const { uv } = this.geometry.attributes;
    this.sources.forEach((vertex, copy) => uv.setXY(copy, coordinate(vertex), 0.5));
    uv.needsUpdate = true;
  }

  // Frees its memory on the GPU, until it is drawn again.
  dispose() {
    for (const geometry of [this.geometry, this.edges, this.dots]) geometry.dispose();
  }
}
