// The solid's surface and the tools, as three.js geometry.

// Gives a vertex a copy for each side of a sharp edge, so that shading is smooth elsewhere.
// `axes` is [3][vertices]. The result's `sources` has each copy's vertex.
function splitAtCreases(axes, triangles) {
  const leastCosine = Math.cos((50 * Math.PI) / 180);
  const point = (corner) => new THREE.Vector3(...axes.map((axis) => axis[triangles[corner]]));
  const copies = Array.from(axes[0], () => []);
  const sources = [];
  const corners = new Uint32Array(triangles.length);
  for (let first = 0; first < triangles.length; first += 3) {
    const normal = THREE.Triangle.getNormal(point(first), point(first + 1), point(first + 2), new THREE.Vector3());
    for (let corner = first; corner < first + 3; ++corner) {
      const vertex = triangles[corner];
      let copy = copies[vertex].find((each) => each.normal.dot(normal) > leastCosine);
      if (!copy) copies[vertex].push((copy = { normal, index: sources.push(vertex) - 1 }));
      corners[corner] = copy.index;
    }
  }
  return { corners, sources };
}

class Surface {
  constructor({ axes, triangles }, origin = [0, 0, 0]) {
    this.rest = axes.map((axis, index) => valuesOf(axis, origin[index]));
    const { corners, sources } = splitAtCreases(this.rest, indicesOf(triangles));
    this.sources = sources;
    this.geometry = new THREE.BufferGeometry();
    this.geometry.setIndex(new THREE.BufferAttribute(corners, 1));
    this.geometry.setAttribute("position", new THREE.BufferAttribute(new Float32Array(3 * sources.length), 3));
    this.geometry.setAttribute("uv", new THREE.BufferAttribute(new Float32Array(2 * sources.length), 2));
    this.place(this.rest);
  }

  // [3][vertices], with the frame's displacements magnified.
  positionsAt(frame, magnification) {
    return [frame.ux, frame.uy, frame.uz].map((moves, axis) =>
      valuesOf(moves).map((move, vertex) => this.rest[axis][vertex] + magnification * move),
    );
  }

  place([x, y, z]) {
    const { position } = this.geometry.attributes;
    this.sources.forEach((vertex, copy) => position.setXYZ(copy, x[vertex], y[vertex], z[vertex]));
    position.needsUpdate = true;
    this.geometry.computeVertexNormals();
    this.geometry.computeBoundingSphere();
  }

  // `coordinate` gives each vertex's place along the colour texture.
  colour(coordinate) {
    const { uv } = this.geometry.attributes;
    this.sources.forEach((vertex, copy) => uv.setXY(copy, coordinate(vertex), 0.5));
    uv.needsUpdate = true;
  }
}

function capsuleGeometry({ radius, length }) {
  const outline = [];
  for (const end of [-1, 1]) {
    for (let step = 0; step <= 12; ++step) {
      const latitude = (Math.PI / 2) * (step / 12 + Math.min(end, 0));
      outline.push(new THREE.Vector2(radius * Math.cos(latitude), radius * Math.sin(latitude) + (end * length) / 2));
    }
  }
  return new THREE.LatheBufferGeometry(outline, 48).rotateX(Math.PI / 2);
}

// In the tool's own frame. A plane is drawn as a disc of `planeRadius`.
function toolGeometry(tool, planeRadius) {
  return {
    plane: () => new THREE.CircleBufferGeometry(planeRadius, 64),
    sphere: () => new THREE.SphereBufferGeometry(tool.radius, 48, 32),
    capsule: () => capsuleGeometry(tool),
    box: () => new THREE.BoxBufferGeometry(...tool.size),
    mesh: () => new Surface(tool.surface).geometry,
  }[tool.shape]();
}
