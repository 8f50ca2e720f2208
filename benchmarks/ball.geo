// The benchmarks' unstructured mesh: a ball of about 1.8 million tetrahedra.
SetFactory("OpenCASCADE");
DefineConstant[size = 0.00104];
Sphere(1) = {0, 0, 0, 0.05};
Physical Volume(1) = {1};
Mesh.MeshSizeMin = size;
Mesh.MeshSizeMax = size;
Mesh.Algorithm3D = 10;
