// The 3D view. Positions are taken from the middle of the solid, since the GPU works in single precision.

function colourTexture(colours, isGraded) {
  const canvas = Object.assign(document.createElement("canvas"), { width: 256, height: 1 });
  const pen = canvas.getContext("2d");
  const gradient = pen.createLinearGradient(0, 0, 256, 0);
  colours.forEach((colour, index) => {
    gradient.addColorStop(index / Math.max(colours.length - 1, 1), colour);
    pen.fillStyle = isGraded ? gradient : colour;
    pen.fillRect(isGraded ? 0 : index, 0, 256, 1);
  });
  const filter = isGraded ? THREE.LinearFilter : THREE.NearestFilter;
  return Object.assign(new THREE.CanvasTexture(canvas), { generateMipmaps: false, minFilter: filter, magFilter: filter });
}

class Viewer {
  constructor(context) {
    const [low, high] = summary.mesh.bounds.map((corner) => new THREE.Vector3(...corner));
    this.origin = low.clone().lerp(high, 0.5);
    this.radius = low.distanceTo(high) / 2;
    this.renderer = new THREE.WebGLRenderer({ canvas: context.canvas, context, alpha: true });
    this.renderer.localClippingEnabled = true;
    this.scene = new THREE.Scene();
    this.textures = new Map();
    this.solids = new WeakMap();
    this.props = new Props(this.origin, this.radius);
    this.scene.add(this.props.group);
    this.addSolid();
    this.addCamera();
    new ResizeObserver(() => this.resize()).observe(context.canvas);
    // Notices must not push the controls out of the window.
    const makeRoom = () => byId("viewer").style.setProperty("--notices", `${byId("notices").offsetHeight}px`);
    makeRoom();
    new ResizeObserver(() => requestAnimationFrame(makeRoom)).observe(byId("notices"));
    for (const kind of ["pointermove", "pointerdown", "pointerleave"]) {
      context.canvas.addEventListener(kind, (event) => this.tellValueUnder(event));
    }
  }

  addSolid() {
    const behindEdges = { polygonOffset: true, polygonOffsetFactor: 1, polygonOffsetUnits: 1 };
    const finish = { specular: 0, side: THREE.DoubleSide }; // a highlight would pass for a value
    const paint = { map: this.textureOf(risingColours), ...finish, ...behindEdges };
    const lines = { color: 0x101820, transparent: true, opacity: 0.22 };
    const dots = { color: 0xd01c8b, size: 5, sizeAttenuation: false };
    const clipped = { clippingPlanes: (this.planes = []) };
    this.faces = new THREE.Mesh(undefined, new THREE.MeshPhongMaterial({ ...paint, ...clipped }));
    this.edges = new THREE.LineSegments(undefined, new THREE.LineBasicMaterial({ ...lines, ...clipped }));
    this.held = new THREE.Points(undefined, new THREE.PointsMaterial({ ...dots, ...clipped }));
    this.cap = new THREE.Mesh(undefined, new THREE.MeshPhongMaterial({ ...paint, flatShading: true }));
    this.capEdges = new THREE.LineSegments(undefined, new THREE.LineBasicMaterial(lines));
    for (const part of [this.faces, this.edges, this.held, this.cap, this.capEdges]) {
      part.frustumCulled = false;
      this.scene.add(part);
    }
  }

  textureOf(colours) {
    const key = colours.join();
    if (!this.textures.has(key)) this.textures.set(key, colourTexture(colours, colours !== regionColours));
    return this.textures.get(key);
  }

  // A frame of a cut solid has a shape of its own, or names the `owner` of one.
  solidAt(frame) {
    const owner = frame?.owner ?? (frame?.surface ? frame : run);
    if (!this.solids.has(owner)) this.solids.set(owner, new Solid(owner, this.origin.toArray()));
    return this.solids.get(owner);
  }

  addCamera() {
    this.camera = new THREE.PerspectiveCamera(28);
    this.camera.up.set(0, 0, 1);
    this.camera.position.set(0.35, -1, 0.8);
    const lamp = new THREE.DirectionalLight(0xffffff, 0.55);
    lamp.position.set(-0.45, 0.6, 1);
    this.camera.add(lamp, lamp.target);
    this.scene.add(this.camera, new THREE.AmbientLight(0xffffff, 0.52));
    this.orbit = new THREE.OrbitControls(this.camera, this.renderer.domElement);
    this.orbit.screenSpacePanning = true;
    this.orbit.addEventListener("change", () => this.draw());
  }

  // Frames the tools, and the solid at rest, half-way and at the end.
  // A run that blew up must not shrink the solid to a dot.
  fit() {
    const canvas = this.renderer.domElement;
    const sound = summary.status === "diverged" ? [] : run.frames;
    const frames = [sound[sound.length >> 1], sound.at(-1)].filter(Boolean);
    const shapes = [undefined, ...frames].map((frame) => this.solidAt(frame).positionsAt(frame, 1));
    const points = shapes.flatMap(([x, y, z]) => Array.from(x, (_, i) => new THREE.Vector3(x[i], y[i], z[i])));
    points.push(...this.props.corners());
    const middle = new THREE.Box3().setFromPoints(points).getCenter(new THREE.Vector3());
    const toView = this.camera.quaternion.clone().inverse();
    const slope = (run.live ? 0.72 : 0.88) * Math.tan((this.camera.fov * Math.PI) / 360);
    const distances = points.map((point) => {
      const { x, y, z } = point.sub(middle).applyQuaternion(toView);
      return z + Math.max((Math.abs(x) * canvas.clientHeight) / canvas.clientWidth, Math.abs(y)) / slope;
    });
    this.camera.position.setLength(extentOf(distances)[1]).add(middle);
    this.orbit.target.copy(middle);
    this.orbit.update();
    this.resize();
  }

  resize() {
    const { clientWidth, clientHeight } = this.renderer.domElement;
    this.renderer.setPixelRatio(devicePixelRatio);
    this.renderer.setSize(clientWidth, clientHeight, false);
    this.camera.aspect = clientWidth / clientHeight;
    this.draw();
  }

  // With no `frame` it shows the solid at rest, and with no `field` its regions. `isShown` has an entry for each of those.
  show({ frame, field, range, magnification, isShown, section, edges, held, lines, isToolShown }) {
    this.props.place(frame, magnification);
    this.props.tools.forEach((mesh, index) => (mesh.visible = isToolShown(index)));
    this.props.lines.visible = lines;
    const solid = this.solidAt(frame);
    if (solid !== this.solid) this.solid?.dispose();
    this.solid = solid;
    this.positions = solid.positionsAt(frame, magnification);
    const values = field && fieldValues(field, frame);
    const coordinate = field
      ? (vertex) => (values[vertex] - range[0]) / (range[1] - range[0])
      : (vertex) => (solid.regions[vertex] + 0.5) / 256;
    solid.select(isShown);
    solid.place(this.positions);
    solid.colour(coordinate);
    [this.faces.geometry, this.edges.geometry, this.held.geometry] = [solid.geometry, solid.edges, solid.dots];
    this.faces.material.map = this.cap.material.map = this.textureOf(field ? coloursOf(field) : regionColours);
    this.showSection(section, isShown, coordinate);
    this.edges.visible = edges;
    this.capEdges.visible = edges && this.cap.visible;
    this.held.visible = held;
    this.valueText = field
      ? (share) => quantityText(range[0] + share * (range[1] - range[0]), fields[field].unit)
      : (share) => `region ${settings.regions[Math.floor(256 * share) - 1] ?? "none"}`;
    this.draw();
  }

  // The plane lies at a `share` of the solid's extent along an `axis`. The `side` that goes is 1 or -1.
  showSection(section, isShown, coordinate) {
    this.planes.length = 0;
    this.cap.visible = Boolean(section) && this.positions[0].length === this.solid.regions.length;
    if (!section) return;
    const { axis, share, side } = section;
    const [low, high] = extentOf(this.positions[axis]);
    const level = low + share * (high - low);
    this.planes.push(new THREE.Plane(new THREE.Vector3().setComponent(axis, -side), side * level));
    this.sectionLevel = level + this.origin.getComponent(axis);
    if (!this.cap.visible) return;
    for (const part of [this.cap, this.capEdges]) part.geometry.dispose();
    [this.cap.geometry, this.capEdges.geometry] = sectionOf(this.solid, this.positions, axis, level, isShown, coordinate);
  }

  draw() {
    if (!this.solid) return;
    const distance = this.camera.position.distanceTo(this.orbit.target);
    Object.assign(this.camera, { near: distance / 50, far: 50 * (distance + this.radius) }).updateProjectionMatrix();
    this.renderer.render(this.scene, this.camera);
    this.drawAxes();
  }

  drawAxes() {
    const pen = byId("axes").getContext("2d");
    const toView = this.camera.quaternion.clone().inverse();
    pen.clearRect(0, 0, 160, 160);
    Object.assign(pen, { font: "24px sans-serif", textAlign: "center", textBaseline: "middle", lineWidth: 3 });
    axisColours.forEach((colour, axis) => {
      const { x, y } = new THREE.Vector3().setComponent(axis, 1).applyQuaternion(toView);
      pen.strokeStyle = pen.fillStyle = colour;
      pen.stroke(new Path2D(`M80 80 l${48 * x} ${-48 * y}`));
      pen.fillText("xyz"[axis], 80 + 66 * x, 80 - 66 * y);
    });
  }

  rayThrough({ clientX, clientY }) {
    const { left, top, width, height } = this.renderer.domElement.getBoundingClientRect();
    const caster = new THREE.Raycaster();
    caster.setFromCamera({ x: (2 * (clientX - left)) / width - 1, y: 1 - (2 * (clientY - top)) / height }, this.camera);
    return caster;
  }

  // The nearest point of what shows.
  hitOf(caster) {
    const isKept = ({ object, point }) => object === this.cap || this.planes.every((plane) => plane.distanceToPoint(point) > 0);
    return caster.intersectObjects([this.faces, this.cap]).find(isKept);
  }

  tellValueUnder(event) {
    const hit = event.type === "pointermove" && event.buttons === 0 && this.valueText && this.hitOf(this.rayThrough(event));
    byId("value").textContent = hit ? `Under the pointer: ${this.valueText(hit.uv.x)}` : "";
  }
}

// Null if the browser has no WebGL. The drawing is kept, so that it can be saved as a picture.
function makeViewer() {
  const context = byId("body").getContext("webgl2", { antialias: true, preserveDrawingBuffer: true });
  return context && new Viewer(context);
}
