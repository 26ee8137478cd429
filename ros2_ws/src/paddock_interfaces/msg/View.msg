# A pose from which the camera sees one face.
int32 obstacle
string face
PlanarPose pose
