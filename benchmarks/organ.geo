// The real-time benchmark's organ: two lobes and a hollow underside, of about 1.5 litres.
// Set the number of tetrahedra, roughly, with `-setnumber tets N`.
SetFactory("OpenCASCADE");
DefineConstant[tets = 500000];
Sphere(1) = {0, 0, 0, 1};
Dilate {{0, 0, 0}, {0.085, 0.074, 0.052}} { Volume{1}; }
Sphere(2) = {0, 0, 0, 1};
Dilate {{0, 0, 0}, {0.078, 0.054, 0.03}} { Volume{2}; }
Translate {0.068, 0.008, 0.004} { Volume{2}; }
Sphere(3) = {0.015, 0.004, -0.16, 0.125};
BooleanUnion(4) = { Volume{1}; Delete; }{ Volume{2}; Delete; };
BooleanDifference(5) = { Volume{4}; Delete; }{ Volume{3}; Delete; };
Physical Volume(1) = {5};
Mesh.MeshSizeMin = 0.1815 / tets^(1 / 3);
Mesh.MeshSizeMax = Mesh.MeshSizeMin;
Mesh.Algorithm3D = 10;
