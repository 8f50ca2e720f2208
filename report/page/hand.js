// The mouse as a hand. It tells the server where a tool is to meet the solid, and where to go from there.

const handHints = {
  look: "Drag to orbit, scroll to zoom, right-drag to pan",
  push: "Press on the solid to push, and drag to slide. Drag beside it to orbit",
  grasp: "Press on the solid to grasp, and drag to pull. Drag beside it to orbit",
  cut: "Drag across the solid to cut. Right-drag to orbit",
};

class Hand {
  // `send(command, key)` replaces a command of that key which is still waiting.
  constructor(viewer, send) {
    Object.assign(this, { viewer, send, depths: { push: 0.3, cut: 1 } });
    const stage = byId("stage");
    // Ahead of the orbit's own listener, which the stroke must not reach.
    stage.addEventListener("mousedown", (event) => event.button === 0 && this.press(event) && event.stopPropagation(), true);
    addEventListener("mousemove", (event) => this.stroke && this.drag(event));
    addEventListener("mouseup", (event) => event.button === 0 && this.letGo());
    addEventListener("blur", () => this.letGo());
    byId("actions").addEventListener("input", () => this.showAction());
    byId("depth").addEventListener("input", () => {
      this.depths[this.action] = byId("depth").valueAsNumber;
      this.showAction();
    });
    if (run.live.why_no_blade) {
      byId("do-cut").disabled = true;
      byId("do-cut").parentElement.title = `This solid cannot be cut: ${run.live.why_no_blade}`;
    }
    this.showAction();
  }

  get action() {
    return document.querySelector("#actions :checked").value;
  }

  // In metres. The deepest cut goes right through.
  get depth() {
    return (this.depths[this.action] ?? 0) * (this.action === "cut" ? 2.4 : 0.5) * this.viewer.radius;
  }

  showAction() {
    const { action } = this;
    byId("hint").textContent = handHints[action];
    byId("depth").parentElement.hidden = !(action in this.depths);
    byId("depth").value = this.depths[action];
    byId("depth-text").textContent = action === "cut" && this.depths.cut === 1 ? "through" : quantityText(this.depth, "m", 2);
    this.viewer.orbit.mouseButtons.RIGHT = action === "cut" ? THREE.MOUSE.ROTATE : THREE.MOUSE.PAN;
    byId("body").style.cursor = { look: "grab", cut: "crosshair" }[action] ?? "pointer";
  }

  // How far along the ray the ball's centre gets before it touches a vertex, or the face that is `distance` away.
  firstTouch({ origin, direction }, { distance, face }) {
    const { radius } = settings.tools[run.live.ball];
    const [x, y, z] = this.viewer.positions;
    const point = new THREE.Vector3();
    let nearest = distance - radius / Math.max(Math.abs(face.normal.dot(direction)), 0.3);
    for (let vertex = 0; vertex < x.length; ++vertex) {
      const along = point.set(x[vertex], y[vertex], z[vertex]).sub(origin).dot(direction);
      const spare = radius ** 2 + along ** 2 - point.lengthSq();
      if (spare > 0) nearest = Math.min(nearest, along - Math.sqrt(spare));
    }
    return nearest;
  }

  // Returns whether a stroke has begun.
  press(event) {
    const { action, viewer } = this;
    const caster = viewer.rayThrough(event);
    const hit = viewer.hitOf(caster);
    if (action === "look" || this.isResting || (!hit && action !== "cut")) return false;
    event.preventDefault();
    const { ray } = caster;
    const atSolid = hit?.distance ?? -ray.origin.dot(ray.direction);
    const distance = action === "cut" ? atSolid + this.depth : this.firstTouch(ray, hit);
    const start = ray.at(distance, new THREE.Vector3());
    this.stroke = { action, number: Date.now(), direction: ray.direction.clone(), start, atSolid };
    this.drag(event);
    return true;
  }

  // A ball moves in a plane that faces the eye. A blade keeps its direction, and its depth under the surface.
  drag(event) {
    const { stroke, viewer } = this;
    const { action, direction, start } = stroke;
    const caster = viewer.rayThrough(event);
    const target = new THREE.Vector3();
    if (action === "cut") {
      if (this.depths.cut < 1) stroke.atSolid = viewer.hitOf(caster)?.distance ?? stroke.atSolid;
      caster.ray.at(stroke.atSolid, target);
    } else if (!caster.ray.intersectPlane(new THREE.Plane().setFromNormalAndCoplanarPoint(direction, start), target)) {
      return;
    }
    target.addScaledVector(direction, this.depth);
    const inWorld = (point) => point.clone().add(viewer.origin).toArray();
    const aim = { action, direction: direction.toArray(), start: inWorld(start), target: inWorld(target) };
    this.send({ do: "aim", stroke: stroke.number, ...aim }, "aim");
  }

  letGo() {
    if (this.stroke) this.send({ do: "let_go" });
    this.stroke = null;
  }
}
