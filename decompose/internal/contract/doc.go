// Package contract multiplies a tensor by its factors in as few passes as its shape allows.
//
// To solve for one mode's factor, a sweep needs the tensor contracted with the factors of all the other modes: that
// mode's MTTKRP (matricized tensor times Khatri-Rao product). Most of the work is the first contraction, which reads every
// cell. Its result, a partial product, is far smaller, and serves several modes. With the factors A, B and C:
//
//	               X[i,j,k]
//	pass: Σₖ C[k,r]  /    \  pass: Σᵢ A[i,r]
//	                /      \
//	         P[r,i,j]      Q[r,j,k]          partial products
//	Σⱼ B[j,r]  /  \ Σᵢ A[i,r]   \ Σⱼ B[j,r]
//	          /    \             \
//	     for A    for B         for C        MTTKRPs
//
// A plan says which modes each pass contracts, and is chosen from the shape and the rank. A Tree follows it, and keeps a
// partial product until one of its factors changes, which it tells by their versions. A Passer does the reading: a Runner
// for one fit, or a Batcher for several fits at once.
package contract
