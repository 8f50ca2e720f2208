// What is drawn beside the solid: tools, cables, springs, and the outlines of cuts.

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

class Props {
  constructor(origin, radius) {
    Object.assign(this, { origin, radius, group: new THREE.Group(), lines: new THREE.Group() });
    this.tools = settings.tools.map((tool) => {
      const isPlane = tool.shape === "plane";
      const glass = { color: 0xaeb7c2, specular: 0x777777, shininess: 70, transparent: true };
      const side = isPlane ? THREE.DoubleSide : THREE.FrontSide;
      const material = new THREE.MeshPhongMaterial({ ...glass, side, opacity: isPlane ? 0.35 : 0.6 });
      return new THREE.Mesh(toolGeometry(tool, 1.1 * radius), material);
    });
    // Lines run inside the solid, so they are drawn over it.
    const rod = new THREE.CylinderBufferGeometry(1, 1, 1, 8).translate(0, 0.5, 0);
    const addRod = (color) => {
      const mesh = new THREE.Mesh(rod, new THREE.MeshBasicMaterial({ color, depthTest: false, transparent: true }));
      this.lines.add(mesh);
      return mesh;
    };
    this.rods = settings.lines.map(({ kind, points, anchor }) =>
      points.slice(anchor ? 0 : 1).map(() => addRod(kind === "cable" ? 0xe4572e : 0xd01c8b)),
    );
    for (const corners of settings.cuts) {
      corners.forEach((corner, index) => this.stretch(addRod(0x5d6b7a), corner, corners.at(index - 1), 0.5));
    }
    this.group.add(this.lines, ...this.tools);
  }

  pointOf(position) {
    return new THREE.Vector3(...position).sub(this.origin);
  }

  stretch(rod, from, to, thickness = 1) {
    const step = this.pointOf(to).sub(rod.position.copy(this.pointOf(from)));
    const width = 0.005 * thickness * this.radius;
    rod.scale.set(width, Math.max(step.length(), width), width);
    rod.quaternion.setFromUnitVectors(new THREE.Vector3(0, 1, 0), step.normalize());
  }

  // With no `frame` they are at their start.
  place(frame, magnification) {
    settings.tools.forEach((tool, index) => {
      const { position, orientation: [w, x, y, z] } = frame?.tools[index] ?? tool.start;
      const mesh = this.tools[index];
      mesh.position.copy(this.pointOf(position));
      mesh.quaternion.set(x, y, z, w).normalize();
      if (tool.shape !== "plane") return;
      mesh.position.projectOnVector(new THREE.Vector3(0, 0, 1).applyQuaternion(mesh.quaternion)); // nearest the solid
    });
    let next = 0;
    settings.lines.forEach(({ points, anchor }, line) => {
      const path = points.map((rest) => {
        const now = frame?.line_points[next++] ?? rest;
        return rest.map((x, axis) => x + magnification * (now[axis] - x));
      });
      if (anchor) path.unshift(anchor);
      this.rods[line].forEach((rod, index) => this.stretch(rod, path[index], path[index + 1]));
    });
  }

  // Two corners of the box round each tool that shows, drawn in if they lie far from the solid.
  corners() {
    const bounded = this.tools.filter((mesh, index) => mesh.visible && settings.tools[index].shape !== "plane");
    const boxes = bounded.map((mesh) => new THREE.Box3().setFromObject(mesh));
    return boxes.flatMap(({ min, max }) => [min, max]).map((corner) => corner.clampLength(0, 1.5 * this.radius));
  }
}
